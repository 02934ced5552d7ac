package sitekind;

import com.ibm.icu.text.Normalizer2;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.regex.Pattern;

/** Strings, treated as Python treats them. No method here depends on the locale. */
final class Texts {
  private static final Pattern SPACES = Pattern.compile("\\p{IsWhite_Space}+");
  private static final Pattern NO_LETTERS = Pattern.compile("\\P{L}+");
  private static final Pattern WHOLE = Pattern.compile("\\A(-?\\d+)\\.0\\z");

  private Texts() {}

  /** Any value as valid text, with half a surrogate pair as a question mark. */
  static String of(Object value) {
    if (value instanceof Double || value instanceof Float) {
      return Double.isFinite(((Number) value).doubleValue())
          ? new BigDecimal(value.toString()).stripTrailingZeros().toPlainString()
          : null;
    }
    String text = value == null ? null : value.toString();
    return text == null || isAscii(text)
        ? text
        : new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8);
  }

  static boolean isAscii(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (text.charAt(at) > 127) {
        return false;
      }
    }
    return true;
  }

  /** The first code points. */
  static String head(String text, int count) {
    return text.length() <= count || text.codePointCount(0, text.length()) <= count
        ? text
        : text.substring(0, text.offsetByCodePoints(0, count));
  }

  static String normalised(String text) {
    return isAscii(text) ? text : Normalizer2.getNFKCInstance().normalize(text);
  }

  /** Just the letters, in lower case. */
  static String letters(String text) {
    return NO_LETTERS.matcher(text.toLowerCase(Locale.ROOT)).replaceAll("");
  }

  /** What is left when letter case, spacing and a whole number's ".0" do not count. */
  static String folded(String text) {
    String plain = normalised(WHOLE.matcher(text).replaceFirst("$1")).toLowerCase(Locale.ROOT);
    return SPACES.matcher(plain).replaceAll(" ").trim();
  }
}
