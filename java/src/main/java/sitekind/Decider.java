package sitekind;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sitekind.Folder.Head;
import sitekind.Prediction.Scored;

/** Applies the thresholds of model.json. */
final class Decider {
  private static final Set<String> MAIN = Set.of("label", "topic"), TAGS = Set.of("tags", "risks");
  private static final Comparator<Scored> BEST_FIRST =
      Comparator.comparingDouble(each -> -each.probability());

  private final List<Head> heads;
  private final Map<String, Map<String, List<String>>> children = new HashMap<>();

  Decider(List<Head> heads) {
    this.heads = heads;
    for (Head head : heads) {
      Map<String, List<String>> own =
          children.computeIfAbsent(head.name(), name -> new HashMap<>());
      for (int at = 0; at < head.parentLabels().size(); at++) {
        own.computeIfAbsent(head.parentLabels().get(at), name -> new ArrayList<>())
            .add(head.labels().get(at));
      }
    }
  }

  /** Stops if the graph's outputs do not match the labels and thresholds. */
  void check(float[][] probabilities) {
    for (int at = 0; at < heads.size(); at++) {
      Head head = heads.get(at);
      int labels = head.labels().size(), thresholds = head.kind().equals("multi") ? labels : 1;
      boolean fits = head.kind().equals("nested") || probabilities[at].length == labels;
      if (!fits || head.thresholds().length != thresholds) {
        throw new IllegalStateException(
            "the labels or thresholds of " + head.name() + " are not the graph's");
      }
    }
  }

  /** From each head's probabilities. The known tags, which are folded, are never given. */
  Prediction decide(float[][] probabilities, Set<String> known) {
    Map<String, List<Scored>> given = Map.of();
    String label = null, bestGuess = null;
    double confidence = Double.NaN;
    List<String> tags = List.of();
    for (int at = 0; at < heads.size(); at++) {
      Head head = heads.get(at);
      float[] own = probabilities[at];
      List<Scored> found = List.of();
      String parent = head.parent() == null ? null : label; // only the main head has children
      if (head.kind().equals("multi")) {
        found = passing(head, own, parent, known);
        if (TAGS.contains(head.name()) && !found.isEmpty()) {
          tags = found.stream().map(Scored::label).toList();
        }
      } else {
        int best = 0;
        for (int place = 1; place < own.length; place++) {
          best = own[place] > own[best] ? place : best;
        }
        boolean isSure = rounded(own[best]) >= head.thresholds()[0];
        if (MAIN.contains(head.name())) {
          bestGuess = head.labels().get(best);
          label = isSure ? bestGuess : null;
          confidence = rounded(own[best]);
        } else if (head.kind().equals("single")) { // a page always has a status and a kind
          found = List.of(new Scored(head.labels().get(best), rounded(own[best])));
        } else if (isSure && parent != null && best > 0) {
          String child = children.get(head.name()).get(parent).get(best - 1);
          found = List.of(new Scored(child, rounded(own[best])));
        }
      }
      if (!found.isEmpty()) {
        given = given.isEmpty() ? Map.of(head.name(), found) : with(given, head.name(), found);
      }
    }
    return new Prediction(label, bestGuess, confidence, tags, null, given);
  }

  static Map<String, List<Scored>> with(
      Map<String, List<Scored>> heads, String head, List<Scored> given) {
    Map<String, List<Scored>> more = new HashMap<>(heads);
    more.put(head, given);
    return Map.copyOf(more);
  }

  private static List<Scored> passing(Head head, float[] own, String parent, Set<String> known) {
    List<Scored> found = List.of();
    for (int at = 0; at < own.length; at++) {
      if (own[at] >= head.thresholds()[at]
          || (parent != null && parent.equals(head.labels().get(at)))) {
        found = found.isEmpty() ? new ArrayList<>() : found;
        found.add(new Scored(head.labels().get(at), own[at]));
      }
    }
    if (found.isEmpty()) {
      return found;
    }
    return found.stream()
        .filter(each -> known.isEmpty() || !known.contains(Texts.folded(each.label())))
        .sorted(BEST_FIRST)
        .limit(head.maxLabels() == null ? own.length : head.maxLabels())
        .map(each -> new Scored(each.label(), rounded(each.probability())))
        .toList();
  }

  private static double rounded(double probability) {
    return Math.rint(probability * 1e4) / 1e4;
  }
}
