// Prints the plates in a picture file:  read car.jpg ["home=川A; threshold=0.9"]

#include <stdio.h>
#include <stdlib.h>

#include "plate.h"

static uint8_t *load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    long length = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    uint8_t *bytes = length < 0 ? NULL : (uint8_t *)malloc((size_t)length + 1);
    rewind(file);
    if (bytes) *size = fread(bytes, 1, (size_t)length, file);
    fclose(file);
    return bytes;
}

int main(int argc, char **argv) {
    size_t size = 0;
    uint8_t *bytes = argc > 1 ? load(argv[1], &size) : NULL;
    if (!bytes) {
        fprintf(stderr, "usage: read PICTURE [OPTIONS], with a file that can be read\n");
        return 2;
    }

    PlateReader *reader = NULL;
    PlateResult *result = NULL;
    PlateStatus status = plate_reader_new(argv[2], &reader);
    if (status == PLATE_STATUS_OK) status = plate_read_bytes(reader, bytes, size, &result);
    if (status != PLATE_STATUS_OK) fprintf(stderr, "%s\n", plate_last_error());

    const PlateReading *plate;
    for (size_t index = 0; (plate = plate_result_plate(result, index)); index++) {
        printf("%s %s %.3f\n", plate->text, plate->colour, plate->confidence);
    }

    plate_result_free(result);
    plate_reader_free(reader);
    free(bytes);
    return status == PLATE_STATUS_OK ? 0 : 2;
}
