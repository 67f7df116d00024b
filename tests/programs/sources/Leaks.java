import java.util.ArrayList;
import java.util.List;
import java.util.Random;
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

    static void most(int count) {
        for (int i = 0; i < 3 * count; i++) last = new byte[184];
    }

    static void some(int count) {
        for (int i = 0; i < count; i++) last = new byte[184];
    }

    public static void main(String[] arguments) throws InterruptedException {
        Random lengths = new Random(1);
        System.out.println("ready");
        while (true) {
            forget();
            for (int i = 0; i < 8; i++) finish();
            // Rounds of one length could fall into step with the thread's buffers.
            most(lengths.nextInt(20000));
            some(lengths.nextInt(20000));
            Thread.sleep(10);
        }
    }
}
