/** Has a native method run Python. */
public class Host {
    static native void runPython();

    public static void main(String[] arguments) {
        System.loadLibrary("host");
        runPython();
    }
}
