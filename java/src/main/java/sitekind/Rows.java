package sitekind;

import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sitekind.Folder.Field;

/** From a caller's text or map of columns to a value for each of a model's fields. */
final class Rows {
  static final String KNOWN_TAGS = "known_tags";

  /**
   * @param error why a name model has nothing to read
   */
  record Row(Object[] values, Set<String> known, String error) {}

  private final List<Field> fields;
  private final Names names;
  private final boolean isOfNames, isOfPages;
  private final Set<String> columns = new HashSet<>(Set.of(KNOWN_TAGS));

  Rows(Folder folder) {
    fields = folder.spec.fields();
    isOfPages = folder.spec.family().equals("page");
    isOfNames = !isOfPages && fields.stream().allMatch(field -> field.column().isEmpty());
    boolean hasNames =
        isOfNames || isOfPages || fields.stream().anyMatch(field -> field.part() != null);
    names = hasNames ? new Names(folder) : null;
    fields.stream()
        .filter(field -> !field.kind().equals("vector"))
        .map(Rows::columnOf)
        .forEach(columns::add);
  }

  boolean isOfPages() {
    return isOfPages;
  }

  Row read(Object input) {
    if (isOfNames) {
      if (input instanceof Map) {
        throw new IllegalArgumentException("The name model takes a host or a URL, and no columns.");
      }
      Names.Parsed parsed = names.parse(input instanceof String text ? text : Texts.of(input));
      return new Row(new Object[] {parsed.name(), parsed.suffix()}, Set.of(), parsed.error());
    }
    Map<?, ?> row = input instanceof Map<?, ?> map ? map : null;
    if (row != null && !columns.containsAll(row.keySet())) {
      throw new IllegalArgumentException(
          "The model reads the columns " + columns + ", and got " + row.keySet() + ".");
    }
    Object[] values = new Object[fields.size()];
    for (int at = 0; at < values.length; at++) {
      Field field = fields.get(at);
      Object value = row != null ? row.get(columnOf(field)) : takesPlainText(field) ? input : null;
      if (field.part() != null) {
        Names.Parsed parsed = names.parseLabel(Texts.of(value));
        value = field.part().equals("suffix") ? parsed.suffix() : parsed.name();
      }
      values[at] =
          isOfPages && field.name().equals("domain")
              ? names.parse(Texts.of(value)).domain()
              : value;
    }
    Object known = row == null ? null : row.get(KNOWN_TAGS);
    if (known == null) {
      return new Row(values, Set.of(), null);
    }
    if (!(known instanceof Collection<?> tags)) {
      throw new IllegalArgumentException(KNOWN_TAGS + " takes a collection of tags.");
    }
    return new Row(
        values,
        tags.stream().map(tag -> Texts.folded(String.valueOf(tag))).collect(Collectors.toSet()),
        null);
  }

  private boolean takesPlainText(Field field) {
    return isOfPages
        ? field.name().equals("text")
        : field.part() != null || field.kind().equals("letters") || field.kind().equals("tokens");
  }

  private static String columnOf(Field field) {
    return field.column().isEmpty() ? field.name() : field.column();
  }
}
