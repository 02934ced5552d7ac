package sitekind;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;

/** The files of a model folder, each checked as it is read. */
final class Folder {
  static final Gson JSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();
  private static final int FORMAT_VERSION = 1;

  record Field(
      String name, String kind, int maxLength, List<String> values, String column, String part) {
    Field {
      column = column == null ? "" : column;
    }
  }

  record Head(
      String name,
      String kind,
      List<String> labels,
      double[] thresholds,
      String parent,
      List<String> parentLabels,
      Integer maxLabels) {}

  record Spec(String family, List<Field> fields, List<Head> heads) {}

  private record Header(int formatVersion, Map<String, Long> checksums) {}

  final Path path;
  final Spec spec;
  private Map<String, Long> checksums = Map.of();

  Folder(Path path) {
    this.path = path;
    Header header = json("model.json", Header.class);
    if (header.formatVersion > FORMAT_VERSION) {
      throw new ModelException(
          path
              + " has model format "
              + header.formatVersion
              + ", and this library reads up to "
              + FORMAT_VERSION
              + ". Upgrade sitekind.");
    }
    spec = json("model.json", Spec.class);
    if (header.checksums == null || spec.fields == null || spec.heads == null) {
      throw new ModelException(path.resolve("model.json") + " is not a sitekind model's.");
    }
    checksums = header.checksums;
  }

  byte[] bytes(String name) {
    Path file = path.resolve(name);
    try {
      byte[] content = Files.readAllBytes(file);
      CRC32 checksum = new CRC32();
      checksum.update(content);
      if (checksums.containsKey(name) && checksums.get(name) != checksum.getValue()) {
        throw new ModelException(file + " is damaged, or belongs to another model. Copy it again.");
      }
      return content;
    } catch (IOException error) {
      throw new ModelException(
          "Cannot read " + file + ". Give a folder that sitekind export wrote.", error);
    }
  }

  <T> T json(String name, Class<T> type) {
    try {
      T content = JSON.fromJson(new String(bytes(name), StandardCharsets.UTF_8), type);
      if (content == null) {
        throw new JsonParseException("The file is empty.");
      }
      return content;
    } catch (JsonParseException error) {
      throw new ModelException(path.resolve(name) + " is damaged. Copy it again.", error);
    }
  }
}
