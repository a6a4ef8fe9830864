// Prints the plates in a picture file, through JNA:
//   java -cp jna.jar -Djna.library.path=lib Read.java car.jpg ["home=川A; threshold=0.9"]

import com.sun.jna.IntegerType;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.Structure;
import com.sun.jna.ptr.PointerByReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;

public class Read {
    public interface Plate extends Library {
        int plate_reader_new(String options, PointerByReference out);
        int plate_read_bytes(Pointer reader, byte[] bytes, Size size, PointerByReference out);
        Reading plate_result_plate(Pointer result, Size index);
        String plate_last_error();
        void plate_result_free(Pointer result);
        void plate_reader_free(Pointer reader);
    }

    /** C's size_t. */
    public static class Size extends IntegerType {
        public Size() { this(0); }
        public Size(long value) { super(Native.SIZE_T_SIZE, value, true); }
    }

    /** The first fields of a PlateReading. Strings stay pointers, or JNA would decode them in the system's encoding. */
    @Structure.FieldOrder({"text", "kind", "colour", "code", "reason", "confidence"})
    public static class Reading extends Structure {
        public Pointer text, kind, colour, code, reason;
        public float confidence;
    }

    static final Plate PLATE =
        Native.load("plate", Plate.class, Collections.singletonMap(Library.OPTION_STRING_ENCODING, "UTF-8"));

    static void check(int status) throws IOException {
        if (status != 0) throw new IOException(PLATE.plate_last_error());
    }

    public static void main(String[] args) throws IOException {
        byte[] bytes = Files.readAllBytes(Paths.get(args[0]));
        PointerByReference reader = new PointerByReference();
        PointerByReference result = new PointerByReference();
        try {
            check(PLATE.plate_reader_new(args.length > 1 ? args[1] : null, reader));
            check(PLATE.plate_read_bytes(reader.getValue(), bytes, new Size(bytes.length), result));
            Reading plate;
            for (int index = 0; (plate = PLATE.plate_result_plate(result.getValue(), new Size(index))) != null; index++) {
                String text = plate.text.getString(0, "UTF-8");
                System.out.printf("%s %s %.3f%n", text, plate.colour.getString(0, "UTF-8"), plate.confidence);
            }
        } finally {
            PLATE.plate_result_free(result.getValue());
            PLATE.plate_reader_free(reader.getValue());
        }
    }
}
