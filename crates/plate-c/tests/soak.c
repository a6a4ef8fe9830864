// 10,000 calls that read or track, on two threads that share a reader, for valgrind to watch:
//   soak car.jpg car.nv12 WIDTH HEIGHT
// One call in 25 is given the whole car. The others are given an empty corner of it or a damaged file,
// which take valgrind far less time.

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plate.h"

enum { THREADS = 2, CALLS = 10000, KINDS = 4, MOST_BYTES = 1 << 22 };

static PlateReader *reader;
static PlatePlane jpeg;
static PlateFrame car;

static PlatePlane load(const char *path) {
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = malloc(MOST_BYTES);
    assert(file && bytes);
    size_t size = fread(bytes, 1, MOST_BYTES, file);
    fclose(file);
    // With no room to spare, valgrind sees any read past the end.
    return (PlatePlane){.data = realloc(bytes, size), .size = size};
}

// Walks through a result, frees it, and counts the car's plates in it.
static int count_and_free(PlateResult *result) {
    int count = 0;
    const PlateReading *plate;
    for (size_t index = 0; (plate = plate_result_plate(result, index)); index++) {
        count += strcmp(plate->text, "京A12345") == 0;
        assert(strstr(plate_result_json(result), plate->text));
        assert(!plate->crop || plate->crop[plate->crop_size - 1] == 0xD9);
    }
    plate_result_free(result);
    return count;
}

static void *work(void *unused) {
    PlateFrame corner = {.format = PLATE_FORMAT_GREY, .width = 32, .height = 24, .rotate = 90};
    corner.planes[0] = (PlatePlane){car.planes[0].data, car.planes[0].size, (size_t)car.width};
    PlateTracker *tracker;
    PlateResult *result;
    int vehicles = 0;
    assert(plate_tracker_new(reader, NULL, &tracker) == PLATE_STATUS_OK);
    for (int round = 0; round < CALLS / THREADS / KINDS; round++) {
        int is_whole = round % 25 == 0;
        PlateStatus status = plate_read_bytes(reader, jpeg.data, is_whole ? jpeg.size : 100, &result);
        assert(status == (is_whole ? PLATE_STATUS_OK : PLATE_STATUS_BAD_PICTURE));
        assert(is_whole || strstr(plate_last_error(), "damaged"));
        assert(count_and_free(result) == is_whole);

        assert(plate_read_frame(reader, is_whole ? &car : &corner, &result) == PLATE_STATUS_OK);
        assert(count_and_free(result) == is_whole);

        for (int half = 0; half < 2; half++) {
            double time = round + half / 2.0;
            assert(plate_tracker_update(tracker, is_whole ? &car : &corner, time, &result) == PLATE_STATUS_OK);
            vehicles += count_and_free(result);
        }
    }
    assert(plate_tracker_finish(tracker, &result) == PLATE_STATUS_OK);
    assert(vehicles + count_and_free(result) == CALLS / THREADS / KINDS / 25);
    plate_tracker_free(tracker);
    return unused;
}

int main(int argc, char **argv) {
    assert(argc == 5);
    jpeg = load(argv[1]);
    car = (PlateFrame){PLATE_FORMAT_NV12, atoi(argv[3]), atoi(argv[4]), 0, {load(argv[2])}};
    assert(plate_reader_new("home=京", &reader) == PLATE_STATUS_OK);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++) assert(!pthread_create(&threads[index], NULL, work, NULL));
    for (int index = 0; index < THREADS; index++) assert(!pthread_join(threads[index], NULL));
    plate_reader_free(reader);
    free((void *)jpeg.data);
    free((void *)car.planes[0].data);
    return 0;
}
