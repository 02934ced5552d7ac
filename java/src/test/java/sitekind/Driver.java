package sitekind;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;

/** For Python's tests, {@code check FOLDER...}. For its benchmark, {@code time FOLDER TEXTS}. */
public final class Driver {
  private Driver() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments[0].equals("time")) {
      time(Path.of(arguments[1]), Files.readAllLines(Path.of(arguments[2])));
      return;
    }
    for (String folder : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      try (Classifier classifier = Classifier.load(Path.of(folder))) {
        System.out.println(classifier.check());
      }
    }
  }

  /** Prints the median seconds for the whole list, and for one call. */
  private static void time(Path folder, List<String> texts) {
    try (Classifier classifier = Classifier.load(folder)) {
      double whole = median(7, 4, at -> classifier.predict(texts));
      double one = median(10_000, 20_000, at -> classifier.predict(texts.get(at % texts.size())));
      System.out.println(whole + " " + one);
    }
  }

  private static double median(int rounds, int warmUps, IntConsumer work) {
    double[] seconds = new double[rounds];
    for (int at = -warmUps; at < rounds; at++) {
      long start = System.nanoTime();
      work.accept(at + warmUps);
      seconds[Math.max(0, at)] = (System.nanoTime() - start) / 1e9;
    }
    Arrays.sort(seconds);
    return seconds[rounds / 2];
  }
}
