package sitekind;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * For Python's tests, {@code check FOLDER...}. For its benchmark, {@code time FOLDER TEXTS SIZE...}.
 */
public final class Driver {
  private Driver() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments[0].equals("time")) {
      List<String> texts = Files.readAllLines(Path.of(arguments[2]));
      try (Classifier classifier = Classifier.load(Path.of(arguments[1]))) {
        for (String size : Arrays.copyOfRange(arguments, 3, arguments.length)) {
          seconds(classifier, texts, Integer.parseInt(size)); // to warm up
          System.out.println(seconds(classifier, texts, Integer.parseInt(size)));
        }
      }
      return;
    }
    for (String folder : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      try (Classifier classifier = Classifier.load(Path.of(folder))) {
        System.out.println(classifier.check());
      }
    }
  }

  /** The median time of a call with that many texts, over three seconds of calls. */
  private static double seconds(Classifier classifier, List<String> texts, int size) {
    List<Long> times = new ArrayList<>();
    for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) {
      int first = times.size() % (texts.size() / size) * size;
      long start = System.nanoTime();
      if (size == 1) {
        classifier.predict(texts.get(first));
      } else {
        classifier.predict(texts.subList(first, first + size));
      }
      times.add(System.nanoTime() - start);
    }
    Collections.sort(times);
    return times.get(times.size() / 2) / 1e9;
  }
}
