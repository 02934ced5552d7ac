package sitekind;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import sitekind.Folder.Field;

/** An ONNX graph on one thread. A row has an int[] for each field, with a float as its bits. */
final class Graph implements AutoCloseable {
  private static final int BATCH_ROWS = 512;
  private static final Map<String, Integer> BATCH_CELLS =
      Map.of("text", 32_768, "letters", 8_192, "tokens", 512);

  private final OrtEnvironment environment;
  private final OrtSession session;
  private final List<Field> fields;
  private final Set<String> outputs;
  private final int cells;

  Graph(byte[] onnx, List<Field> fields, Set<String> outputs) throws OrtException {
    environment = OrtEnvironment.getEnvironment(OrtLoggingLevel.ORT_LOGGING_LEVEL_ERROR);
    environment.setTelemetry(false);
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      options.setIntraOpNumThreads(1);
      options.setMemoryPatternOptimization(false);
      session = environment.createSession(onnx, options);
    }
    this.fields = fields;
    this.outputs = outputs;
    cells =
        fields.stream().mapToInt(f -> BATCH_CELLS.getOrDefault(f.kind(), 1 << 30)).min().orElse(1);
  }

  /** Gives each batch's row numbers and outputs. Rows go by length, so as to pad little. */
  void run(int[][][] rows, BiConsumer<int[], OrtSession.Result> take) {
    long[] order = new long[rows.length];
    for (int row = 0; row < rows.length; row++) {
      long length = 0;
      for (int[] values : rows[row]) {
        length += values.length;
      }
      order[row] = length << 32 | row;
    }
    Arrays.sort(order);
    ByteBuffer[] buffers = new ByteBuffer[fields.size()]; // reused, as only a collection frees them
    for (int start = 0, end; start < rows.length; start = end) {
      int last = Math.min(rows.length, start + BATCH_ROWS);
      for (end = start + 1; end < last && (order[end] >> 32) * (end - start + 1) <= cells; ) {
        end++;
      }
      int[] batch = Arrays.stream(order, start, end).mapToInt(each -> (int) each).toArray();
      Map<String, OnnxTensor> feed = new HashMap<>();
      try {
        for (int at = 0; at < fields.size(); at++) {
          feed.put(fields.get(at).name(), tensor(fields.get(at).kind(), at, rows, batch, buffers));
        }
        try (OrtSession.Result result = session.run(feed, outputs)) {
          take.accept(batch, result);
        }
      } catch (OrtException error) {
        throw new ModelException("The model's graph failed: " + error.getMessage(), error);
      } finally {
        feed.values().forEach(OnnxTensor::close);
      }
    }
  }

  private OnnxTensor tensor(
      String kind, int field, int[][][] rows, int[] batch, ByteBuffer[] buffers)
      throws OrtException {
    OnnxJavaType type =
        switch (kind) {
          case "text" -> OnnxJavaType.UINT8;
          case "letters" -> OnnxJavaType.INT32;
          case "number", "vector" -> OnnxJavaType.FLOAT;
          default -> OnnxJavaType.INT64;
        };
    int width = 1, padding = kind.equals("tokens") ? -1 : 0;
    for (int row : batch) {
      width = Math.max(width, rows[row][field].length);
    }
    int size = batch.length * width * type.size;
    if (buffers[field] == null || buffers[field].capacity() < size) {
      buffers[field] = ByteBuffer.allocateDirect(2 * size).order(ByteOrder.nativeOrder());
    }
    ByteBuffer buffer = buffers[field].clear().limit(size);
    for (int line = 0; line < batch.length; line++) {
      int[] values = rows[batch[line]][field];
      for (int at = 0, cell = line * width; at < width; at++, cell++) {
        int value = at < values.length ? values[at] : padding;
        switch (type.size) {
          case 1 -> buffer.put(cell, (byte) value);
          case 4 -> buffer.putInt(4 * cell, value);
          default -> buffer.putLong(8 * cell, value);
        }
      }
    }
    boolean isFlat = kind.equals("category") || kind.equals("number");
    long[] shape = isFlat ? new long[] {batch.length} : new long[] {batch.length, width};
    return OnnxTensor.createTensor(environment, buffer, shape, type);
  }

  @Override
  public void close() {
    try {
      session.close();
    } catch (OrtException error) {
      throw new ModelException("Cannot close the model: " + error.getMessage(), error);
    }
  }
}
