#include "tools/denoise/photo/xmp.h"

#include <algorithm>
#include <functional>

#include "tools/denoise/photo/masking.h"

namespace cudafilters::denoise::photo {
namespace {

constexpr size_t kDeepestNesting = 32;
constexpr const char* kXmpOrientation = "tiff:Orientation";

const std::set<std::string> kDescriptivePrefixes{
    "Iptc4xmpCore", "Iptc4xmpExt", "aux",  "cc",    "dc",       "exif", "exifEX",
    "lr",           "photoshop",   "plus", "rdf",   "tiff",     "x",    "xap",
    "xapRights",    "xmlns",       "xmp",  "xmpMM", "xmpRights"};

// An element or an attribute. RDF lets a property be either.
struct XmlNode {
  std::string name, text;
  // NOLINTNEXTLINE(readability-redundant-member-init): GCC warns of members left out otherwise.
  std::vector<XmlNode> attributes{}, children{};
};

// A node without a name, whose children are the packet's. Comments are dropped.
std::optional<XmlNode> parse_xml(ByteView xml) {
  using Stack = std::vector<XmlNode>;
  GMarkupParser parser{};
  parser.start_element = [](GMarkupParseContext*, const char* name, const char** names,
                            const char** values, gpointer data, GError** error) {
    Stack& open = *static_cast<Stack*>(data);
    open.push_back({name, {}});
    for (; *names != nullptr; names++, values++)
      open.back().attributes.push_back({*names, *values});
    if (open.size() > kDeepestNesting)
      g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, "too deep");
  };
  parser.end_element = [](GMarkupParseContext*, const char*, gpointer data, GError**) {
    Stack& open = *static_cast<Stack*>(data);
    XmlNode node = std::move(open.back());
    open.pop_back();
    if (!node.children.empty()) node.text.clear();
    open.back().children.push_back(std::move(node));
  };
  parser.text = [](GMarkupParseContext*, const char* text, gsize size, gpointer data, GError**) {
    static_cast<Stack*>(data)->back().text.append(text, size);
  };
  Stack open(1);
  g_autoptr(GMarkupParseContext) context =
      g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, &open, nullptr);
  // A byte order mark may come before it, and padding after it.
  xml.remove_prefix(std::min(xml.find('<'), xml.size()));
  xml = xml.substr(0, xml.rfind('>') + 1);
  if (xml.empty() ||
      g_markup_parse_context_parse(context, xml.data(), static_cast<gssize>(xml.size()), nullptr) ==
          FALSE ||
      g_markup_parse_context_end_parse(context, nullptr) == FALSE)
    return {};
  return std::move(open.front());
}

std::string escaped_xml(const std::string& text) {
  g_autofree char* escaped = g_markup_escape_text(text.data(), std::ssize(text));
  return escaped;
}

// NOLINTBEGIN(misc-no-recursion): kDeepestNesting bounds it.
std::string to_xml(const XmlNode& node) {
  std::string xml = "<" + node.name;
  for (const XmlNode& attribute : node.attributes)
    xml += " " + attribute.name + "=\"" + escaped_xml(attribute.text) + "\"";
  xml += ">" + escaped_xml(node.text);
  for (const XmlNode& child : node.children) xml += to_xml(child);
  return xml + "</" + node.name + ">";
}

// Visits each property, which is whatever is not the packet's frame. It stays if `keep` says so.
void filter_properties(XmlNode& node, const std::function<bool(XmlNode&)>& keep) {
  static const std::set<std::string> kFrame{"x:xmpmeta", "x:xapmeta", "rdf:RDF", "rdf:Description"};
  node.text.clear();
  for (std::vector<XmlNode>* members : {&node.attributes, &node.children}) {
    std::vector<XmlNode> kept;
    for (XmlNode& member : *members) {
      const bool is_frame = kFrame.contains(member.name);
      if (is_frame) filter_properties(member, keep);
      if (is_frame || keep(member)) kept.push_back(std::move(member));
    }
    *members = std::move(kept);
  }
}

bool is_all_prose(const XmlNode& node) {
  return is_prose(node.text) && std::ranges::all_of(node.attributes, is_all_prose) &&
         std::ranges::all_of(node.children, is_all_prose);
}
// NOLINTEND(misc-no-recursion)

std::string prefix_of(const XmlNode& property) {
  return property.name.substr(0, property.name.find(':'));
}

bool is_descriptive(const XmlNode& property) {
  return kDescriptivePrefixes.contains(prefix_of(property)) &&
         !property.name.ends_with(":Thumbnails") && !property.name.ends_with(":MakerNote") &&
         is_all_prose(property);
}

void transpose_property(XmlNode& property) {
  for (const auto& [x, y] : {std::pair{"tiff:ImageWidth", "tiff:ImageLength"},
                             {"exif:PixelXDimension", "exif:PixelYDimension"},
                             {"tiff:XResolution", "tiff:YResolution"}}) {
    if (property.name == x || property.name == y) property.name = property.name == x ? y : x;
  }
}

}  // namespace

int xmp_orientation(ByteView xmp) {
  std::optional<XmlNode> packet = parse_xml(xmp);
  guint64 orientation = 0;
  if (!packet) return 0;
  filter_properties(*packet, [&](const XmlNode& property) {
    if (property.name == kXmpOrientation)
      g_ascii_string_to_unsigned(property.text.c_str(), 10, 1, 8, &orientation, nullptr);
    return false;
  });
  return static_cast<int>(orientation);
}

Bytes xmp_for_masked(ByteView xmp, int orientation, Omissions& omissions) {
  std::optional<XmlNode> packet = parse_xml(xmp);
  if (!packet) {
    if (!xmp.empty()) omissions.insert("XMP that cannot be read");
    return {};
  }
  filter_properties(*packet, [&](XmlNode& property) {
    if (property.name == kXmpOrientation) property.text = "1";
    if (is_sideways(orientation)) transpose_property(property);
    if (is_descriptive(property)) return true;
    const std::string prefix = prefix_of(property);
    omissions.insert("XMP's " +
                     (kDescriptivePrefixes.contains(prefix) ? property.name : prefix + ":*"));
    return false;
  });
  Bytes result = "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>";
  for (const XmlNode& root : packet->children) result += to_xml(root);
  return result + "<?xpacket end=\"w\"?>";
}

}  // namespace cudafilters::denoise::photo
