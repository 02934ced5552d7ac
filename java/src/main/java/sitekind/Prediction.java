package sitekind;

import java.util.List;
import java.util.Map;

/**
 * The answer for one input.
 *
 * @param label the class or topic, or null when the model is unsure
 * @param bestGuess the most probable one even then, or null if there is no answer at all
 * @param probability that the best guess is right, or NaN if there is none
 * @param tags a trained model's tags or a site's risks, best first
 * @param error why there is no answer: {@code outlier}, or the code for a bad name. Or null
 * @param heads what the other heads give, if anything, such as {@code subtopic} or {@code status}
 */
public record Prediction(
    String label,
    String bestGuess,
    double probability,
    List<String> tags,
    String error,
    Map<String, List<Scored>> heads) {

  /** A label with its calibrated probability, to four places. */
  public record Scored(String label, double probability) {}

  /** Whether the model gives no label. */
  public boolean abstained() {
    return label == null;
  }

  /** The first label that a head gives, or null. */
  public String first(String head) {
    List<Scored> given = heads.getOrDefault(head, List.of());
    return given.isEmpty() ? null : given.get(0).label();
  }

  static Prediction none(String error) {
    return new Prediction(null, null, Double.NaN, List.of(), error, Map.of());
  }
}
