import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/**
 * `forget` keeps zlib's streams, which are native, and `finish` ends its own. On Java's own heap,
 * `most` allocates three times as much as `some`.
 */
public class Leaks {
    static final List<Deflater> kept = new ArrayList<>();
    static volatile Object last;

    static void forget() {
        kept.add(new Deflater());
    }

    static void finish() {
        new Deflater().end();
    }

    static void most() {
        for (int i = 0; i < 30000; i++) last = new byte[184];
    }

    static void some() {
        for (int i = 0; i < 10000; i++) last = new byte[184];
    }

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("ready");
        while (true) {
            forget();
            for (int i = 0; i < 8; i++) finish();
            most();
            some();
            Thread.sleep(10);
        }
    }
}
