package sitekind;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;

/** The one class that needs the optional Hugging Face binding. */
final class Tokenizer implements AutoCloseable {
  private final HuggingFaceTokenizer tokenizer;

  Tokenizer(byte[] json, int maxLength) throws IOException {
    // By default the binding reports its use to Amazon, and on a GPU downloads another build.
    System.getProperties().putIfAbsent("OPT_OUT_TRACKING", "true");
    System.getProperties().putIfAbsent("RUST_FLAVOR", "cpu");
    String length = Integer.toString(maxLength);
    tokenizer =
        HuggingFaceTokenizer.newInstance(
            new ByteArrayInputStream(json),
            Map.of(
                "padding",
                "false",
                "truncation",
                "true",
                "maxLength",
                length,
                "modelMaxLength",
                length));
  }

  int[] ids(String text) {
    return Arrays.stream(tokenizer.encode(text).getIds()).mapToInt(id -> (int) id).toArray();
  }

  @Override
  public void close() {
    tokenizer.close();
  }
}
