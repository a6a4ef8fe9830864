// Prints the plates in a picture file, through P/Invoke:  Read.exe car.jpg ["home=川A; threshold=0.9"]

using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

static class Read
{
    // The first fields of a PlateReading. Strings stay pointers, since they belong to the result.
    [StructLayout(LayoutKind.Sequential)]
    struct Reading
    {
        public IntPtr Text, Kind, Colour, Code, Reason;
        public float Confidence;
    }

    [DllImport("plate")] static extern int plate_reader_new(byte[] options, out IntPtr reader);
    [DllImport("plate")] static extern int plate_read_bytes(IntPtr reader, byte[] bytes, UIntPtr size, out IntPtr result);
    [DllImport("plate")] static extern IntPtr plate_result_plate(IntPtr result, UIntPtr index);
    [DllImport("plate")] static extern IntPtr plate_last_error();
    [DllImport("plate")] static extern void plate_result_free(IntPtr result);
    [DllImport("plate")] static extern void plate_reader_free(IntPtr reader);

    // The .NET Framework has no Marshal.PtrToStringUTF8.
    static string Utf8(IntPtr text)
    {
        int length = 0;
        while (Marshal.ReadByte(text, length) != 0) length++;
        var bytes = new byte[length];
        Marshal.Copy(text, bytes, 0, length);
        return Encoding.UTF8.GetString(bytes);
    }

    static void Check(int status)
    {
        if (status != 0) throw new InvalidDataException(Utf8(plate_last_error()));
    }

    static void Main(string[] args)
    {
        byte[] bytes = File.ReadAllBytes(args[0]);
        byte[] options = Encoding.UTF8.GetBytes((args.Length > 1 ? args[1] : "") + "\0");
        IntPtr reader = IntPtr.Zero, result = IntPtr.Zero, found;
        try
        {
            Check(plate_reader_new(options, out reader));
            Check(plate_read_bytes(reader, bytes, (UIntPtr)bytes.Length, out result));
            for (uint index = 0; (found = plate_result_plate(result, (UIntPtr)index)) != IntPtr.Zero; index++)
            {
                var plate = Marshal.PtrToStructure<Reading>(found);
                Console.WriteLine($"{Utf8(plate.Text)} {Utf8(plate.Colour)} {plate.Confidence:F3}");
            }
        }
        finally
        {
            plate_result_free(result);
            plate_reader_free(reader);
        }
    }
}
