package sitekind;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With the shipped name model, and name rules that have only a few suffixes. */
class ClassifierTest {
  @TempDir Path folder;

  @BeforeEach
  void copyTheShippedModel() throws IOException {
    for (String name : List.of("model.json", "model.onnx")) {
      Files.copy(Path.of("../src/sitekind/models/names", name), folder.resolve(name));
    }
    Files.copy(Path.of("src/test/resources/names.json"), folder.resolve("names.json"));
  }

  @Test
  void readsHostsAndUrls() {
    try (Classifier names = Classifier.load(folder)) {
      Prediction wine = names.predict("HTTPS://www.OakHillWinery.com/visit");
      assertEquals("food_drink", wine.label());
      assertEquals("wine", wine.first("subtopic"));
      assertEquals(List.of("alcohol"), wine.tags());
      assertTrue(wine.probability() > 0.9);
      assertEquals(names.predict("xn--kvtiny-c5a.cz"), names.predict("KVĚTINY.cz"));
      assertEquals("home_garden", names.predict("květiny.cz").bestGuess());
    }
  }

  @Test
  void abstainsOrSaysWhatIsWrong() {
    try (Classifier names = Classifier.load(folder)) {
      List<Prediction> found =
          names.predict(Arrays.asList("hendersons.com", null, "192.0.2.1", "a b"));
      assertTrue(found.stream().allMatch(Prediction::abstained));
      assertTrue(found.get(0).probability() < 0.5);
      assertEquals(
          Arrays.asList(null, "empty", "ip_address", "not_a_name"),
          found.stream().map(Prediction::error).toList());
      assertNull(names.probabilities("topic", List.of("a b")).get(0));
      assertEquals(List.of(), names.predict(List.of()));
      assertThrows(IllegalArgumentException.class, () -> names.predict(Map.of("name", "cats")));
    }
  }

  @Test
  void threadsAndListsGiveTheSameAnswers() {
    String[] words = {"law", "bakery", "dental", "church", "casino", "hotel", "plumbing"};
    List<String> hosts =
        IntStream.range(0, 3000).mapToObj(n -> "s".repeat(n % 9) + words[n % 7] + ".com").toList();
    try (Classifier names = Classifier.load(folder)) {
      assertEquals(
          names.predict(hosts).stream().map(Prediction::bestGuess).toList(),
          hosts.parallelStream().map(host -> names.predict(host).bestGuess()).toList());
    }
  }

  @Test
  void aClosedClassifierSaysSo() {
    Classifier names = Classifier.load(folder);
    names.close();
    names.close();
    assertThrows(IllegalStateException.class, () -> names.predict("cats.com"));
  }

  @Test
  void aNewerFormatIsRefused() throws IOException {
    edit("\"format_version\": 1", "\"format_version\": 2");
    assertRefused("Upgrade sitekind");
  }

  @Test
  void labelsThatAreNotTheGraphsAreRefused() throws IOException {
    edit("\"agriculture\",", "");
    assertRefused("its files do not agree");
  }

  @Test
  void damagedAndMissingFilesAreNamed() throws IOException {
    Files.write(folder.resolve("model.onnx"), new byte[] {1, 2, 3});
    assertRefused("model.onnx is damaged");
    Files.delete(folder.resolve("names.json"));
    assertRefused("sitekind export");
    Files.writeString(folder.resolve("model.json"), "{\"fields\": [");
    assertRefused("model.json is damaged");
  }

  private void edit(String old, String changed) throws IOException {
    Path spec = folder.resolve("model.json");
    Files.writeString(spec, Files.readString(spec).replaceFirst(old, changed));
  }

  private void assertRefused(String words) {
    String message = assertThrows(ModelException.class, () -> Classifier.load(folder)).getMessage();
    assertTrue(message.contains(words), message);
  }
}
