/** Work SECONDS: spends them in hot, called from consume. */
public class Work {
    static long hot(long value) {
        for (int i = 0; i < 100000; i++) value = value * value + i;
        return value;
    }

    static long consume(long value) {
        for (int i = 0; i < 10; i++) value += hot(value);
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1, end = System.nanoTime() + Long.parseLong(arguments[0]) * 1000000000L;
        System.out.println("started");
        while (System.nanoTime() < end) value = consume(value);
        System.exit(value == 42 ? 1 : 0);
    }
}
