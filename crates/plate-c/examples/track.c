// Prints each vehicle in NV12 frames, which a camera's SDK would hand over. Here they come from a file:
//   ffmpeg -i road.mp4 -vf fps=25,scale=1280:720 -pix_fmt nv12 -f rawvideo road.nv12
//   track road.nv12 1280 720

#include <stdio.h>
#include <stdlib.h>

#include "plate.h"

static void check(PlateStatus status) {
    if (status == PLATE_STATUS_OK) return;
    fprintf(stderr, "%s\n", plate_last_error());
    exit(2);
}

static void print_and_free(PlateResult *due) {
    const PlateReading *vehicle;
    for (size_t index = 0; (vehicle = plate_result_plate(due, index)); index++) {
        printf("%s %s from %.2f s\n", vehicle->text, vehicle->colour, vehicle->first_s);
    }
    plate_result_free(due);
}

int main(int argc, char **argv) {
    FILE *video = argc == 4 ? fopen(argv[1], "rb") : NULL;
    if (!video) {
        fprintf(stderr, "usage: track FRAMES WIDTH HEIGHT, with a file that can be read\n");
        return 2;
    }
    PlateFrame frame = {.format = PLATE_FORMAT_NV12, .width = atoi(argv[2]), .height = atoi(argv[3])};
    size_t size = (size_t)frame.width * (size_t)frame.height * 3 / 2;
    uint8_t *pixels = malloc(size);
    frame.planes[0] = (PlatePlane){.data = pixels, .size = size};

    PlateReader *reader;
    PlateTracker *tracker;
    PlateResult *due;
    check(plate_reader_new(NULL, &reader));
    check(plate_tracker_new(reader, "eager=true", &tracker));
    for (int number = 0; pixels && fread(pixels, size, 1, video) == 1; number++) {
        check(plate_tracker_update(tracker, &frame, number / 25.0, &due));
        print_and_free(due);
    }
    check(plate_tracker_finish(tracker, &due));
    print_and_free(due);

    plate_tracker_free(tracker);
    plate_reader_free(reader);
    free(pixels);
    fclose(video);
    return 0;
}
