package sitekind;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import sitekind.Classifier.Outcome;

/** Comparing this runtime's answers with those that Python recorded in examples.json. */
final class Examples {
  private static final double TOLERANCE = 1e-4;

  private record Answer(
      String label, String bestGuess, Set<String> tags, String error, Map<String, String> others) {}

  private record Example(
      Object input, Answer answer, float[][] probabilities, boolean borderline) {}

  private Examples() {}

  static int check(Folder folder, Function<List<?>, List<Outcome>> run) {
    Example[] examples = folder.json("examples.json", Example[].class);
    List<Outcome> outcomes = run.apply(Arrays.stream(examples).map(Example::input).toList());
    for (int at = 0; at < examples.length; at++) {
      Example example = examples[at];
      Prediction found = outcomes.get(at).prediction();
      double gap = gap(example.probabilities, outcomes.get(at).probabilities());
      if (!(gap <= TOLERANCE) || !(example.borderline || agrees(example.answer, found))) {
        throw new ModelException(
            "For "
                + Texts.head(String.valueOf(example.input), 200)
                + ", Python gave "
                + example.answer
                + " and Java gives "
                + found
                + ". The probabilities differ by "
                + gap
                + ".");
      }
    }
    return examples.length;
  }

  private static boolean agrees(Answer wanted, Prediction found) {
    return Objects.equals(wanted.label, found.label())
        && Objects.equals(wanted.bestGuess, found.bestGuess())
        && Objects.equals(wanted.error, found.error())
        && wanted.tags.equals(Set.copyOf(found.tags()))
        && wanted.others.entrySet().stream()
            .allMatch(each -> Objects.equals(each.getValue(), found.first(each.getKey())));
  }

  private static double gap(float[][] wanted, float[][] found) {
    if (wanted == null || found == null) {
      return wanted == found ? 0 : 1;
    }
    double gap = 0;
    for (int head = 0; head < wanted.length; head++) {
      for (int at = 0; at < wanted[head].length; at++) {
        gap = Math.max(gap, Math.abs(wanted[head][at] - found[head][at]));
      }
    }
    return gap;
  }
}
