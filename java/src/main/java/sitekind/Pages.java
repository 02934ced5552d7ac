package sitekind;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import sitekind.Classifier.Outcome;
import sitekind.Prediction.Scored;

/** What follows the page model's graph. */
final class Pages {
  private Pages() {}

  /** A page that is not live gives only its status, and the rest comes from its name. */
  static Outcome unlessDead(Outcome page, Object[] fields, Outcome named) {
    List<Scored> status = page.prediction().heads().get("status");
    if ("live".equals(page.prediction().first("status"))) {
      if (!onlyRepeatsName(fields)) {
        return page;
      }
      status = List.of(new Scored("empty", 1));
    }
    Prediction name = named.prediction();
    var given = Decider.with(name.heads(), "status", status);
    return new Outcome(
        new Prediction(
            name.label(), name.bestGuess(), name.probability(), name.tags(), null, given),
        page.probabilities());
  }

  /** The texts stand between the domain and the name's probabilities. */
  private static boolean onlyRepeatsName(Object[] fields) {
    String name = "www" + Texts.letters(Objects.toString(fields[0], ""));
    return Arrays.stream(fields, 1, fields.length - 1)
        .map(field -> Objects.toString(Texts.of(field), ""))
        .allMatch(
            text ->
                text.codePointCount(0, text.length()) <= 3 * name.length() + 30
                    && name.contains(Texts.letters(text)));
  }
}
