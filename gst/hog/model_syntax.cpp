#include "gst/hog/model_syntax.h"

#include <glib.h>
#include <yaml.h>

#include "kernels/core/backend.h"

namespace cudafilters::hog {
namespace {

constexpr const char* kSpaces = " \t\r\n";
// In both syntaxes, the document holds the object, which holds the fields.
constexpr int kObjectDepth = 2;
constexpr int kMaxDepth = 8;

void add_words(std::string_view text, std::vector<std::string>& words) {
  for (size_t end = 0;;) {
    const size_t first = text.find_first_not_of(kSpaces, end);
    if (first == std::string_view::npos) return;
    end = text.find_first_of(kSpaces, first);
    words.emplace_back(text.substr(first, end - first));
  }
}

ModelFields parse_xml(const std::string& text) {
  struct Reader {
    ModelFields fields;
    std::vector<std::string>* field = nullptr;
    int depth = 0;
    int objects = 0;
  } reader;
  GMarkupParser parser{};
  parser.start_element = [](GMarkupParseContext*, const gchar* name, const gchar**, const gchar**,
                            gpointer data, GError**) {
    Reader& reader = *static_cast<Reader*>(data);
    if (++reader.depth == kObjectDepth) reader.objects++;
    if (reader.depth == kObjectDepth + 1 && reader.objects == 1)
      reader.field = &reader.fields[name];
  };
  parser.end_element = [](GMarkupParseContext*, const gchar*, gpointer data, GError**) {
    Reader& reader = *static_cast<Reader*>(data);
    if (--reader.depth == kObjectDepth) reader.field = nullptr;
  };
  parser.text = [](GMarkupParseContext*, const gchar* words, gsize length, gpointer data,
                   GError**) {
    if (auto* field = static_cast<Reader*>(data)->field) add_words({words, length}, *field);
  };

  g_autoptr(GMarkupParseContext) context =
      g_markup_parse_context_new(&parser, G_MARKUP_PREFIX_ERROR_POSITION, &reader, nullptr);
  g_autoptr(GError) error = nullptr;
  if (g_markup_parse_context_parse(context, text.data(), static_cast<gssize>(text.size()),
                                   &error) == FALSE ||
      g_markup_parse_context_end_parse(context, &error) == FALSE) {
    throw Error(std::string("its XML is cut off or damaged (") + error->message + ")");
  }
  return std::move(reader.fields);
}

class YamlEvents {
 public:
  explicit YamlEvents(const std::string& text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()),
                                 text.size());
  }
  ~YamlEvents() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;

  const yaml_event_t& next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) {
      throw Error("its YAML is cut off or damaged (line " +
                  std::to_string(parser_.problem_mark.line + 1) + ": " +
                  (parser_.problem != nullptr ? parser_.problem : "out of memory") + ")");
    }
    return event_;
  }

 private:
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

ModelFields parse_yaml(const std::string& text) {
  YamlEvents events(text);
  ModelFields fields;
  std::vector<std::string>* field = nullptr;  // null when the next scalar is a key
  for (int depth = 0; depth <= kMaxDepth;) {
    const yaml_event_t& event = events.next();
    switch (event.type) {
      case YAML_MAPPING_START_EVENT:
      case YAML_SEQUENCE_START_EVENT:
        depth++;
        break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        if (depth-- == kObjectDepth) return fields;
        if (depth == kObjectDepth) field = nullptr;
        break;
      case YAML_SCALAR_EVENT: {
        const auto* word = reinterpret_cast<const char*>(event.data.scalar.value);
        if (field != nullptr) field->emplace_back(word);
        if (depth == kObjectDepth) field = field == nullptr ? &fields[word] : nullptr;
        break;
      }
      case YAML_STREAM_END_EVENT:
        return fields;
      default:
        break;
    }
  }
  throw Error("it is nested too deeply");
}

}  // namespace

ModelFields parse_model_fields(std::string text) {
  const size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");  // a byte order mark too
  if (first == std::string::npos) throw Error("it is empty");
  if (text.starts_with("\x1f\x8b")) throw Error("it is compressed, so unpack it with gunzip");
  if (text[first] == '<') return parse_xml(text.substr(first));
  // OpenCV 4 writes "%YAML:1.0", which is not valid YAML, so it is made a comment. It need not be
  // on the first line.
  for (size_t at = 0; (at = text.find("%YAML", at)) != std::string::npos;) text[at] = '#';
  return parse_yaml(text);
}

}  // namespace cudafilters::hog
