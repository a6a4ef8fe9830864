// Reads Chinese licence plates, with its models built in.
//
// Errors   A function that can fail returns a PlateStatus. On failure it sets its `out` to NULL, and
//          plate_last_error() says why. No Rust panic or C++ exception leaves the library.
// Memory   You free each reader, tracker and result, with its own plate_*_free, in any order. Every
//          other pointer that the library gives belongs to it. It keeps none that you pass in.
// Threads  Any number of threads may use one reader or one result at once. Calls on one tracker wait
//          for each other. Free nothing while another thread uses it. The library starts no threads.
//          Each thread that reads keeps its scratch memory until it ends.
// Text     All strings are UTF-8, and end in a zero byte.
// Pointers Each must be NULL, or valid for its stated size and unchanged until the call returns.

#ifndef PLATE_H
#define PLATE_H

// Made by cbindgen from crates/plate-c. `REWRITE_HEADER=1 cargo test -p plate-c` makes it afresh.

#include <stddef.h>
#include <stdint.h>

// How a call ended. A picture with no plate in it is no failure.
typedef enum PlateStatus {
  // It succeeded.
  PLATE_STATUS_OK = 0,
  // A pointer is NULL, or an option or a number cannot be used.
  PLATE_STATUS_BAD_ARGUMENT = 1,
  // The bytes or the frame are no picture, or are damaged or too large.
  PLATE_STATUS_BAD_PICTURE = 2,
  // The bytes are no model of a reader.
  PLATE_STATUS_BAD_MODEL = 3,
  // The library has a bug. Please report the message.
  PLATE_STATUS_BUG = 4,
} PlateStatus;

// How a frame's pixels lie in memory, at 8 bits a sample.
typedef enum PlateFormat {
  // One byte a pixel.
  PLATE_FORMAT_GREY = 1,
  // Red, green, blue.
  PLATE_FORMAT_RGB = 2,
  // Blue, green, red, as in OpenCV.
  PLATE_FORMAT_BGR = 3,
  // Red, green, blue, and a byte that is ignored.
  PLATE_FORMAT_RGBA = 4,
  // Blue, green, red, and a byte that is ignored.
  PLATE_FORMAT_BGRA = 5,
  // Y, U, Y, V for each pair of pixels.
  PLATE_FORMAT_YUYV = 6,
  // A plane of Y, and one of U and V in pairs at half the width and height.
  PLATE_FORMAT_NV12 = 7,
  // As NV12, with V before U.
  PLATE_FORMAT_NV21 = 8,
  // Planes of Y, U and V, the last two at half the width and height.
  PLATE_FORMAT_I420 = 9,
} PlateFormat;

// Reads the plates in pictures.
typedef struct PlateReader PlateReader;

// The plates of one picture, or the vehicles that a tracker gives at one time.
typedef struct PlateResult PlateResult;

// Follows the plates in the frames of one video, and gives one reading for each vehicle.
typedef struct PlateTracker PlateTracker;

// One buffer of a frame.
typedef struct PlatePlane {
  // Its top row.
  const uint8_t *data;
  // Its bytes. A frame that needs more is refused.
  size_t size;
  // Bytes from the start of one row to the next, or 0 if rows have no padding.
  size_t stride;
} PlatePlane;

// Pixels in your memory, which are read in place. Set the fields that you do not use to zero.
typedef struct PlateFrame {
  // A PlateFormat.
  int32_t format;
  // The width in pixels, before any turn.
  int32_t width;
  // The height in pixels, before any turn.
  int32_t height;
  // 90, 180 or 270 to turn this frame clockwise by that, or 0 for the reader's own `rotate`.
  int32_t rotate;
  // The first alone, if one buffer holds the whole frame. Or else each plane of a YUV format.
  struct PlatePlane planes[3];
} PlateFrame;

// One plate of a picture, or one vehicle of a video. It and its pointers last as long as its result.
// Later versions may add fields at its end.
typedef struct PlateReading {
  // The characters, such as "京A12345". A refused plate has "?" where none shows.
  const char *text;
  // What the plate is issued for, such as "ordinary" or "new-energy".
  const char *kind;
  // The colour of its ground, such as "blue", or "unknown".
  const char *colour;
  // Why it was refused, as a word that will not change, such as "covered". NULL if it was read.
  const char *code;
  // Why it was refused, as a sentence. NULL if it was read.
  const char *reason;
  // The chance that the whole text is right.
  float confidence;
  // The chance that the colour is right.
  float colour_confidence;
  // The x and y of each corner in the upright picture, clockwise from the top left.
  float corners[4][2];
  // From a tracker: when the vehicle was first seen, in seconds.
  double first_s;
  // From a tracker: when it was last seen.
  double last_s;
  // From a tracker: the time of the frame that the corners are from.
  double best_s;
  // From a tracker: a JPEG file of the mean of the plate's views. NULL from a reader.
  const uint8_t *crop;
  // The bytes in `crop`.
  size_t crop_size;
} PlateReading;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *plate_version(void);

// Why this thread's latest failed call failed, or "" if none has. It lasts until the next one fails.
const char *plate_last_error(void);

// Makes a reader with a built-in model.
//
// `options` is NULL, or text such as "home=川A; region=0,400,1920,680; threshold=0.9". The names and
// values are those of `plate read`: model (default or classic), threshold, home (which may be
// repeated), region, min-width and rotate.
enum PlateStatus plate_reader_new(const char *options,
                                  struct PlateReader **out);

// As plate_reader_new, with the bytes of a model file from `plate train`.
enum PlateStatus plate_reader_from_model(const uint8_t *model,
                                         size_t size,
                                         const char *options,
                                         struct PlateReader **out);

// Reads the bytes of a JPEG, PNG, WebP, BMP, TIFF or GIF file, the way up that a viewer shows it.
enum PlateStatus plate_read_bytes(const struct PlateReader *reader,
                                  const uint8_t *bytes,
                                  size_t size,
                                  struct PlateResult **out);

// Reads pixels.
enum PlateStatus plate_read_frame(const struct PlateReader *reader,
                                  const struct PlateFrame *frame,
                                  struct PlateResult **out);

// Frees a reader. NULL is ignored.
void plate_reader_free(struct PlateReader *reader);

// A plate that was read, counting from 0, or NULL after the last. A picture's best plate is first.
const struct PlateReading *plate_result_plate(const struct PlateResult *result, size_t index);

// As plate_result_plate, for what looks like a plate and was refused. Its text is only a guess.
const struct PlateReading *plate_result_refused(const struct PlateResult *result, size_t index);

// All of a result, with each character's confidence: from a reader a record of `plate read --format
// jsonl`, and from a tracker an array of those of `plate video`. It lasts as long as the result.
const char *plate_result_json(const struct PlateResult *result);

// Frees a result with its readings and their strings. NULL is ignored.
void plate_result_free(struct PlateResult *result);

// Makes a tracker that reads frames as `reader` does. The reader may be freed afterwards.
//
// `options` is NULL, or text such as "eager=true; patience=2". With eager, a vehicle is given as
// soon as it is sure, and otherwise once it has been out of sight for patience seconds. With
// refused=true, it is given even if its plate was not read.
enum PlateStatus plate_tracker_new(const struct PlateReader *reader,
                                   const char *options,
                                   struct PlateTracker **out);

// Reads the frame at `time` seconds, and gives the vehicles that are due, which is mostly none.
enum PlateStatus plate_tracker_update(struct PlateTracker *tracker,
                                      const struct PlateFrame *frame,
                                      double time,
                                      struct PlateResult **out);

// Says that it is `time` and no frame has come, and gives the vehicles that have become due.
// One that is still there when frames come again is not given twice.
enum PlateStatus plate_tracker_wait(struct PlateTracker *tracker,
                                    double time,
                                    struct PlateResult **out);

// Ends the video, and gives the vehicles still in view. Another video may follow.
enum PlateStatus plate_tracker_finish(struct PlateTracker *tracker, struct PlateResult **out);

// Frees a tracker. NULL is ignored.
void plate_tracker_free(struct PlateTracker *tracker);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PLATE_H */
