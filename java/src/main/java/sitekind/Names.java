package sitekind;

import com.anyascii.AnyAscii;
import com.ibm.icu.impl.Punycode;
import com.ibm.icu.text.Normalizer2;
import com.ibm.icu.text.StringPrepParseException;
import com.ibm.icu.util.ICUInputTooLongException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** From what a person typed to a host and its parts, by the rules in names.json. */
final class Names {
  record Rules(
      String space,
      int maxInputLength,
      int maxHostLength,
      Map<String, String> patterns,
      Set<String> suffixes) {}

  record Parsed(String domain, String name, String suffix, String error) {}

  private final Rules rules;
  private final Pattern beforeHost, afterHost, host, plumbing, ipAddress, notBare;

  Names(Folder folder) {
    rules = folder.json("names.json", Rules.class);
    beforeHost = pattern("before_host");
    afterHost = pattern("after_host");
    host = pattern("host");
    plumbing = pattern("plumbing");
    ipAddress = pattern("ip_address");
    notBare = pattern("not_bare");
  }

  Parsed parse(String given) {
    if (given != null && isPlain(given)) {
      return split(given);
    }
    if (given != null && length(given) > rules.maxInputLength) {
      return failed("too_long");
    }
    String text = given == null ? "" : stripped(given).toLowerCase(Locale.ROOT);
    if (text.isEmpty()) {
      return failed("empty");
    }
    text = beforeHost.matcher(text).replaceFirst("");
    String found = afterHost.matcher(Texts.head(text, 2 * rules.maxHostLength)).replaceFirst("");
    if (length(found) > rules.maxHostLength) {
      return failed("too_long");
    }
    if (ipAddress.matcher(found).matches() || ipAddress.matcher(text).matches()) {
      return failed("ip_address");
    }
    found = Texts.isAscii(found) ? found : encoded(found);
    return found.length() <= rules.maxHostLength && host.matcher(found).matches()
        ? split(found)
        : failed("not_a_name");
  }

  /** For a trained model, a label with no suffix is a name too. */
  Parsed parseLabel(String given) {
    if (given == null || stripped(given).isEmpty() || notBare.matcher(given).find()) {
      return parse(given);
    }
    Parsed parsed = parse(stripped(given) + ".com");
    return new Parsed(parsed.domain, parsed.name, null, parsed.error);
  }

  /** Most names are short bare hosts, which no pattern would change or refuse. */
  private static boolean isPlain(String text) {
    int start = 0;
    for (int at = 0; at < text.length() && at < 63; at++) {
      char letter = text.charAt(at);
      if (letter == '.' && at > start) {
        start = at + 1;
      } else if ((letter < 'a' || letter > 'z')
          && (letter < '0' || letter > '9')
          && (letter != '-' || at == start)) {
        return false;
      }
    }
    return text.length() <= 63
        && start > 0
        && text.length() - start > 1
        && text.charAt(start) >= 'a';
  }

  private Parsed split(String whole) {
    String domain =
        whole.startsWith("www.") && whole.indexOf('.', 4) > 0 ? whole.substring(4) : whole;
    String subdomain = "";
    for (int start = 0, dot; (dot = domain.indexOf('.', start)) >= 0; start = dot + 1) {
      String label = domain.substring(start, dot), rest = domain.substring(dot + 1);
      if (rules.suffixes.contains(rest)) {
        subdomain = readable(subdomain);
        boolean isRead = !subdomain.isEmpty() && !plumbing.matcher(subdomain).matches();
        return new Parsed(
            domain, isRead ? subdomain + "." + readable(label) : readable(label), rest, null);
      }
      subdomain = label;
    }
    return failed("unknown_suffix");
  }

  /** An international host as DNS spells it, or nothing if no browser would accept it. */
  private static String encoded(String host) {
    String mapped =
        Normalizer2.getInstance(null, "uts46", Normalizer2.Mode.COMPOSE).normalize(host);
    if (mapped.indexOf('\uFFFD') >= 0) {
      return "";
    }
    StringJoiner labels = new StringJoiner(".");
    try {
      for (String label : mapped.replaceFirst("\\.\\z", "").split("\\.", -1)) {
        labels.add(Texts.isAscii(label) ? label : "xn--" + Punycode.encode(label, null));
      }
    } catch (StringPrepParseException | ICUInputTooLongException error) {
      return "";
    }
    return labels.toString();
  }

  private static String readable(String label) {
    if (!label.startsWith("xn--")) {
      return label;
    }
    try {
      String latin = AnyAscii.transliterate(Punycode.decode(label.substring(4), null).toString());
      latin = latin.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9-]", "");
      return latin.isEmpty() ? label : latin;
    } catch (StringPrepParseException error) {
      return label;
    }
  }

  private String stripped(String text) {
    int start = 0, end = text.length();
    while (start < end && rules.space.indexOf(text.charAt(start)) >= 0) {
      start++;
    }
    while (start < end && rules.space.indexOf(text.charAt(end - 1)) >= 0) {
      end--;
    }
    return text.substring(start, end);
  }

  private Pattern pattern(String name) {
    return Pattern.compile(rules.patterns.get(name), Pattern.UNIX_LINES);
  }

  private static int length(String text) {
    return text.codePointCount(0, text.length());
  }

  private static Parsed failed(String error) {
    return new Parsed(null, null, null, error);
  }
}
