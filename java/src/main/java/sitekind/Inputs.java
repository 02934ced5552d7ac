package sitekind;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import sitekind.Folder.Field;

/** The fields' values as the numbers that a graph takes. */
final class Inputs implements AutoCloseable {
  private static final int LETTERS_PER_TOKEN = 32;
  private static final Field NAME = new Field("name", "text", 253, List.of(), "", null);
  private static final Pattern INSIDE_ACRONYM = Pattern.compile("(?<=\\b[a-z]) (?=[a-z]\\b)");

  private final List<Field> fields;
  private final List<Map<String, Integer>> places = new ArrayList<>();
  private Tokenizer tokenizer;
  private Graph splitter;

  Inputs(Folder folder) throws IOException, OrtException {
    fields = folder.spec.fields();
    for (Field field : fields) {
      Map<String, Integer> numbers = new HashMap<>();
      for (int at = 0; at < field.values().size(); at++) {
        numbers.putIfAbsent(Texts.folded(field.values().get(at)), at + 1);
      }
      places.add(numbers);
      if (field.kind().equals("tokens") && tokenizer == null) {
        tokenizer = tokenizerOf(folder, field);
      }
      if ("words".equals(field.part())) {
        splitter = new Graph(folder.bytes("words.onnx"), List.of(NAME), Set.of("words"));
      }
    }
  }

  /** From a value for each field, which may be null. */
  int[][][] encode(Object[][] rows) {
    int[][][] encoded = new int[rows.length][fields.size()][];
    for (int at = 0; at < fields.size(); at++) {
      Field field = fields.get(at);
      String[] words = "words".equals(field.part()) ? split(rows, at) : null;
      for (int row = 0; row < rows.length; row++) {
        encoded[row][at] =
            numbers(field, places.get(at), words == null ? rows[row][at] : words[row]);
      }
    }
    return encoded;
  }

  private int[] numbers(Field field, Map<String, Integer> numbered, Object value) {
    int most = field.maxLength();
    return switch (field.kind()) {
      case "text" -> bytes(value == null ? "" : value.toString(), most);
      case "letters" ->
          value instanceof String text && Texts.isAscii(text)
              ? bytes(text, most)
              : letters(Texts.head(Texts.normalised(Texts.head(text(value), most)), most));
      case "tokens" -> tokenizer.ids(Texts.head(text(value), most * LETTERS_PER_TOKEN));
      case "category" -> new int[] {place(numbered, value)};
      case "tags" ->
          value == null
              ? new int[0]
              : ((Collection<?>) value)
                  .stream().limit(most).mapToInt(tag -> place(numbered, tag)).toArray();
      case "number" -> new int[] {Float.floatToIntBits(number(field, value))};
      case "vector" -> {
        int[] bits = new int[field.values().size()];
        Arrays.setAll(bits, at -> value == null ? 0 : Float.floatToIntBits(((float[]) value)[at]));
        yield bits;
      }
      default ->
          throw new ModelException("The kind " + field.kind() + " is unknown. Upgrade sitekind.");
    };
  }

  private static String text(Object value) {
    String text = Texts.of(value);
    return text == null ? "" : text;
  }

  private static int place(Map<String, Integer> numbered, Object value) {
    Integer exact = value == null ? null : numbered.get(value.toString());
    return exact != null ? exact : numbered.getOrDefault(Texts.folded(text(value)), 0);
  }

  private static int[] letters(String text) {
    int[] letters = new int[text.codePointCount(0, text.length())];
    for (int at = 0, unit = 0; at < letters.length; unit += Character.charCount(letters[at++])) {
      letters[at] = text.codePointAt(unit);
    }
    return letters;
  }

  private static int[] bytes(String text, int most) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    int[] numbers = new int[Math.min(bytes.length, most)];
    for (int at = 0; at < numbers.length; at++) {
      numbers[at] = bytes[at];
    }
    return numbers;
  }

  private static float number(Field field, Object value) {
    if (value == null || value.toString().isBlank()) {
      return Float.NaN;
    }
    if (!(value instanceof Number number)) {
      throw new IllegalArgumentException(
          "The column " + field.column() + " takes a Number or null, not \"" + value + "\".");
    }
    return (float) Math.max(-1e30, Math.min(1e30, number.doubleValue()));
  }

  /** Each name with spaces between its words. */
  private String[] split(Object[][] rows, int field) {
    int[][][] names = new int[rows.length][][];
    Arrays.setAll(names, row -> new int[][] {bytes(text(rows[row][field]), NAME.maxLength())});
    String[] words = new String[rows.length];
    splitter.run(
        names,
        (batch, result) -> {
          var spaced =
              StandardCharsets.US_ASCII.decode(((OnnxTensor) result.get(0)).getByteBuffer());
          for (int at = 0, width = spaced.length() / batch.length; at < batch.length; at++) {
            String line = spaced.subSequence(at * width, (at + 1) * width).toString();
            words[batch[at]] = INSIDE_ACRONYM.matcher(line.replace("\0", "").trim()).replaceAll("");
          }
        });
    return words;
  }

  private static Tokenizer tokenizerOf(Folder folder, Field field) throws IOException {
    try {
      return new Tokenizer(folder.bytes("tokenizer.json"), field.maxLength());
    } catch (NoClassDefFoundError error) {
      throw new ModelException(
          folder.path + " needs a tokenizer. Add the dependency ai.djl.huggingface:tokenizers.",
          error);
    }
  }

  @Override
  public void close() {
    if (tokenizer != null) {
      tokenizer.close();
    }
    if (splitter != null) {
      splitter.close();
    }
  }
}
