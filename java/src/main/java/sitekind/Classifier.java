package sitekind;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Function;
import java.util.stream.IntStream;
import sitekind.Folder.Head;
import sitekind.Rows.Row;

/**
 * A model that {@code sitekind export} wrote. Any number of threads may share one.
 *
 * <p>An input is a string, or a map from the model's columns to strings and numbers. A column that
 * the map lacks is empty. Under {@code known_tags} it may have the tags that the row is known to
 * have.
 */
public final class Classifier implements AutoCloseable {
  private static final String FAMILIAR = "familiar";
  private static final int LEAST_SLICE = 256, MOST_SLICE = 16_384, SLICE_CELLS = 4_000_000;

  /** An answer, with each head's probabilities if they are wanted and it has no error. */
  record Outcome(Prediction prediction, float[][] probabilities) {}

  private final Folder folder;
  private final List<Head> heads;
  private final ReadWriteLock lock = new ReentrantReadWriteLock();
  private Rows rows;
  private Decider decider;
  private Inputs inputs;
  private Graph graph;
  private Classifier ofNames;
  private boolean isClosed;

  private Classifier(Folder folder) {
    this.folder = folder;
    heads = folder.spec.heads();
  }

  /**
   * Opens a folder. It holds only data, so nothing in it is run as code.
   *
   * @throws ModelException if it is missing, damaged or of a newer format
   */
  public static Classifier load(Path folder) {
    Classifier classifier = new Classifier(new Folder(folder));
    try {
      classifier.open();
      return classifier;
    } catch (IOException | OrtException | RuntimeException error) {
      classifier.close();
      throw error instanceof ModelException known
          ? known
          : new ModelException(
              folder + " is damaged: its files do not agree (" + error + ").", error);
    }
  }

  /** The answer for a text, or for a host or URL. */
  public Prediction predict(String text) {
    return predict(Arrays.asList(text)).get(0);
  }

  /** The answer for a row that is given by column. */
  public Prediction predict(Map<String, ?> row) {
    return predict(List.of(row)).get(0);
  }

  /** An answer for each input, in order. A long list is spread over the common pool's threads. */
  public List<Prediction> predict(List<?> inputs) {
    return run(inputs, false, Outcome::prediction);
  }

  /** A head's labels, such as those of {@code label}, {@code tags} or {@code topic}. */
  public List<String> labels(String head) {
    return List.copyOf(heads.get(placeOf(head)).labels());
  }

  /** For each input, a head's calibrated probabilities, or null if it gets no answer. */
  public List<float[]> probabilities(String head, List<?> inputs) {
    int place = placeOf(head);
    return run(inputs, true, each -> each.probabilities == null ? null : each.probabilities[place]);
  }

  /**
   * Answers the folder's recorded examples, and gives their number.
   *
   * @throws ModelException if an answer is not Python's, or a probability differs by over 0.0001
   */
  public int check() {
    return Examples.check(folder, given -> run(given, true, Function.identity()));
  }

  /** Waits for the calls that are under way, and frees the model's memory. */
  @Override
  public void close() {
    lock.writeLock().lock();
    try {
      if (!isClosed) {
        isClosed = true;
        if (inputs != null) inputs.close();
        if (graph != null) graph.close();
        if (ofNames != null) ofNames.close();
      }
    } finally {
      lock.writeLock().unlock();
    }
  }

  private void open() throws IOException, OrtException {
    rows = new Rows(folder);
    decider = new Decider(heads);
    inputs = new Inputs(folder);
    Set<String> outputs = new HashSet<>(heads.stream().map(Head::name).toList());
    if (outputs.contains("label") || outputs.contains("tags")) {
      outputs.add(FAMILIAR);
    }
    graph = new Graph(folder.bytes("model.onnx"), folder.spec.fields(), outputs);
    ofNames = rows.isOfPages() ? load(folder.path.resolve("names")) : null;
    answer(List.of("example.com"), false);
  }

  private <T> List<T> run(List<?> given, boolean keepsProbabilities, Function<Outcome, T> keep) {
    List<?> all = Arrays.asList(given.toArray());
    int most =
        Math.min(MOST_SLICE, SLICE_CELLS / heads.stream().mapToInt(h -> h.labels().size()).sum());
    int size =
        Math.min(
            most,
            Math.max(LEAST_SLICE, 1 + all.size() / Runtime.getRuntime().availableProcessors()));
    lock.readLock().lock();
    try {
      if (isClosed) {
        throw new IllegalStateException("The classifier is closed.");
      }
      IntStream slices = IntStream.range(0, (all.size() + size - 1) / size);
      return (all.size() > size ? slices.parallel() : slices)
          .mapToObj(
              at ->
                  answer(
                      all.subList(at * size, Math.min(all.size(), (at + 1) * size)),
                      keepsProbabilities))
          .flatMap(outcomes -> Arrays.stream(outcomes).map(keep))
          .toList();
    } finally {
      lock.readLock().unlock();
    }
  }

  private Outcome[] answer(List<?> given, boolean keepsProbabilities) {
    Row[] read = new Row[given.size()];
    Object[][] values = new Object[read.length][];
    for (int at = 0; at < read.length; at++) {
      values[at] = (read[at] = rows.read(given.get(at))).values();
    }
    Outcome[] named = ofNames == null ? null : addNames(values),
        outcomes = new Outcome[read.length];
    graph.run(
        inputs.encode(values),
        (batch, result) -> {
          FloatBuffer[] outputs = new FloatBuffer[heads.size()];
          Arrays.setAll(
              outputs,
              at -> ((OnnxTensor) result.get(heads.get(at).name()).orElseThrow()).getFloatBuffer());
          ByteBuffer familiar =
              result.get(FAMILIAR).map(each -> ((OnnxTensor) each).getByteBuffer()).orElse(null);
          float[][] own = new float[outputs.length][];
          Arrays.setAll(own, head -> new float[outputs[head].limit() / batch.length]);
          decider.check(own);
          for (int at = 0; at < batch.length; at++) {
            for (int head = 0; head < own.length; head++) {
              outputs[head].get(own[head]);
            }
            Row row = read[batch[at]];
            String error = familiar != null && familiar.get(at) == 0 ? "outlier" : row.error();
            outcomes[batch[at]] =
                error != null
                    ? new Outcome(Prediction.none(error), null)
                    : new Outcome(
                        decider.decide(own, row.known()), keepsProbabilities ? copyOf(own) : null);
          }
        });
    if (named != null) {
      Arrays.setAll(outcomes, at -> Pages.unlessDead(outcomes[at], values[at], named[at]));
    }
    return outcomes;
  }

  private static float[][] copyOf(float[][] heads) {
    return Arrays.stream(heads).map(float[]::clone).toArray(float[][]::new);
  }

  /** A page's first field is its domain, and its last is what the name model makes of that. */
  private Outcome[] addNames(Object[][] pages) {
    Outcome[] named = ofNames.answer(Arrays.stream(pages).map(page -> page[0]).toList(), true);
    for (int at = 0; at < pages.length; at++) {
      pages[at][pages[at].length - 1] =
          named[at].probabilities == null ? null : named[at].probabilities[0];
    }
    return named;
  }

  private int placeOf(String head) {
    List<String> known = heads.stream().map(Head::name).toList();
    if (!known.contains(head)) {
      throw new IllegalArgumentException(
          "The model's heads are " + known + ", and not " + head + ".");
    }
    return known.indexOf(head);
  }
}
