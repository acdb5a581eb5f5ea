#include "tools/denoise/photo/tiff_tags.h"

#include <algorithm>
#include <cmath>

#include "tools/denoise/photo/exif.h"

namespace cudafilters::denoise::photo {
namespace {

constexpr size_t kTiffHeaderSize = 8;

const std::set<uint32_t> kTextTags{TIFFTAG_ARTIST,          TIFFTAG_COPYRIGHT,    TIFFTAG_DATETIME,
                                   TIFFTAG_DOCUMENTNAME,    TIFFTAG_HOSTCOMPUTER, TIFFTAG_MAKE,
                                   TIFFTAG_MODEL,           TIFFTAG_PAGENAME,     TIFFTAG_SOFTWARE,
                                   TIFFTAG_IMAGEDESCRIPTION};
const std::set<uint32_t> kGeometryTags{TIFFTAG_ORIENTATION, TIFFTAG_RESOLUTIONUNIT,
                                       TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION};

// A writer sets these anew, or has no use for them.
const std::set<uint32_t> kStructuralTags{TIFFTAG_BITSPERSAMPLE,
                                         TIFFTAG_COLORMAP,
                                         TIFFTAG_COMPRESSION,
                                         TIFFTAG_EXIFIFD,
                                         TIFFTAG_EXTRASAMPLES,
                                         TIFFTAG_FILLORDER,
                                         TIFFTAG_GPSIFD,
                                         TIFFTAG_IMAGELENGTH,
                                         TIFFTAG_IMAGEWIDTH,
                                         TIFFTAG_JPEGTABLES,
                                         TIFFTAG_MAXSAMPLEVALUE,
                                         TIFFTAG_MINSAMPLEVALUE,
                                         TIFFTAG_PAGENUMBER,
                                         TIFFTAG_PHOTOMETRIC,
                                         TIFFTAG_PLANARCONFIG,
                                         TIFFTAG_PREDICTOR,
                                         TIFFTAG_REFERENCEBLACKWHITE,
                                         TIFFTAG_RESOLUTIONUNIT,
                                         TIFFTAG_ROWSPERSTRIP,
                                         TIFFTAG_SAMPLEFORMAT,
                                         TIFFTAG_SAMPLESPERPIXEL,
                                         TIFFTAG_STRIPBYTECOUNTS,
                                         TIFFTAG_STRIPOFFSETS,
                                         TIFFTAG_SUBFILETYPE,
                                         TIFFTAG_TILEBYTECOUNTS,
                                         TIFFTAG_TILELENGTH,
                                         TIFFTAG_TILEOFFSETS,
                                         TIFFTAG_TILEWIDTH,
                                         TIFFTAG_XRESOLUTION,
                                         TIFFTAG_YCBCRCOEFFICIENTS,
                                         TIFFTAG_YCBCRPOSITIONING,
                                         TIFFTAG_YCBCRSUBSAMPLING,
                                         TIFFTAG_YRESOLUTION};

const std::array kByteTags{
    std::pair<uint32_t, Bytes Metadata::*>{TIFFTAG_ICCPROFILE, &Metadata::icc},
    std::pair<uint32_t, Bytes Metadata::*>{TIFFTAG_XMLPACKET, &Metadata::xmp},
    std::pair<uint32_t, Bytes Metadata::*>{TIFFTAG_RICHTIFFIPTC, &Metadata::iptc},
    std::pair<uint32_t, Bytes Metadata::*>{TIFFTAG_PHOTOSHOP, &Metadata::photoshop}};

std::string tiff_tag_name(uint32_t id) {
  if (id == TIFFTAG_SUBIFD) return "the pictures in its sub-IFDs";
  if (id == TIFFTAG_IMAGESOURCEDATA) return "Photoshop's layers";
  return exif_tag_name(id, EXIF_IFD_0);
}

// IPTC is often declared as 32-bit numbers, which libtiff then swaps.
Bytes bytes_of_tag(const TiffTag& tag, const TiffFile& tiff) {
  Bytes bytes = tag.values;
  if (tag.type == TIFF_LONG && TIFFIsByteSwapped(tiff.get()) != 0)
    TIFFSwabArrayOfLong(reinterpret_cast<uint32_t*>(bytes.data()), tag.count);
  return bytes;
}

std::optional<Resolution> resolution_in(const std::vector<TiffTag>& tags) {
  const auto number = [&](uint32_t id) {
    // The two halves of a rational are read as one number.
    const uint64_t fraction = number_in(tags, id);
    return static_cast<double>(fraction & G_MAXUINT32) / static_cast<double>(fraction >> 32);
  };
  const double x = number(TIFFTAG_XRESOLUTION);
  const double y = number(TIFFTAG_YRESOLUTION);
  if (!std::isnormal(x) || !std::isnormal(y)) return {};
  const uint64_t unit = number_in(tags, TIFFTAG_RESOLUTIONUNIT);
  using enum Resolution::Unit;
  return Resolution{x, y,
                    unit == RESUNIT_NONE         ? kNone
                    : unit == RESUNIT_CENTIMETER ? kCentimetre
                                                 : kInch};
}

// The block goes into the file whole and at its own offsets, so its maker notes stay valid. The
// picture's directory then points into it.
void embed_exif(ByteView exif, const std::vector<TiffTag>& tags, Bytes& file, TIFF* tiff,
                Omissions& omissions) {
  file += exif.substr(kTiffHeaderSize);
  for (const uint32_t pointer : {TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD}) {
    if (const uint64_t offset = number_in(tags, pointer)) TIFFSetField(tiff, pointer, offset);
  }
  for (const TiffTag& tag : tags) {
    if (kTextTags.contains(tag.id) && tag.type == TIFF_ASCII) {
      TIFFSetField(tiff, tag.id, tag.values.c_str());
    } else if (tag.id == TIFFTAG_ORIENTATION) {
      TIFFSetField(tiff, tag.id, static_cast<int>(number_in(tags, tag.id)));
    } else if (!kStructuralTags.contains(tag.id)) {
      omissions.insert(tiff_tag_name(tag.id));
    }
  }
}

}  // namespace

Metadata read_tiff_tags(ByteView file, const TiffFile& tiff) {
  Metadata metadata;
  ExifBuilder exif(EXIF_BYTE_ORDER_INTEL);
  const auto add = [&](ExifIfd directory, const TiffTag& tag) {
    if (tag.type > TIFF_DOUBLE) return;  // an offset, or a number that only BigTIFF has
    exif.add(directory, tag.id, static_cast<ExifFormat>(tag.type), tag.count, tag.values);
  };
  const std::vector<TiffTag> tags = read_first_directory(file);
  for (const TiffTag& tag : tags) {
    const auto* bytes = std::ranges::find(kByteTags, tag.id, [](auto& pair) { return pair.first; });
    if (bytes != kByteTags.end()) {
      metadata.*bytes->second = bytes_of_tag(tag, tiff);
    } else if (kTextTags.contains(tag.id) || kGeometryTags.contains(tag.id)) {
      add(EXIF_IFD_0, tag);
    } else if (!kStructuralTags.contains(tag.id)) {
      metadata.blocks.push_back({Block::Kind::kOpaque, tiff_tag_name(tag.id)});
    }
  }
  const std::vector<TiffTag> camera = read_subdirectory(file, tags, TIFFTAG_EXIFIFD);
  for (const TiffTag& tag : camera) {
    // Maker notes may hold offsets into the file, so they cannot move.
    if (tag.id == EXIF_TAG_MAKER_NOTE) {
      metadata.blocks.push_back({Block::Kind::kOpaque, exif_tag_name(tag.id, EXIF_IFD_EXIF)});
    } else if (tag.id != TIFFTAG_INTEROPERABILITYIFD) {
      add(EXIF_IFD_EXIF, tag);
    }
  }
  for (const TiffTag& tag : read_subdirectory(file, camera, TIFFTAG_INTEROPERABILITYIFD))
    add(EXIF_IFD_INTEROPERABILITY, tag);
  for (const TiffTag& tag : read_subdirectory(file, tags, TIFFTAG_GPSIFD)) add(EXIF_IFD_GPS, tag);
  metadata.exif = exif.build();
  metadata.resolution = resolution_in(tags);
  return metadata;
}

Omissions write_tiff_tags(const Metadata& metadata, Bytes& file, const TiffFile& tiff) {
  Omissions omissions;
  const std::vector<TiffTag> tags = read_first_directory(metadata.exif);
  if (!tags.empty()) {
    embed_exif(metadata.exif, tags, file, tiff.get(), omissions);
  } else if (!metadata.exif.empty()) {
    omissions.insert("EXIF that cannot be read");
  }
  for (const auto& [id, member] : kByteTags) {
    const Bytes& bytes = metadata.*member;
    if (!bytes.empty())
      TIFFSetField(tiff.get(), id, static_cast<uint32_t>(bytes.size()), bytes.data());
  }
  const std::optional<Resolution> of_exif = resolution_in(tags);
  if (const std::optional<Resolution> resolution = of_exif ? of_exif : metadata.resolution) {
    TIFFSetField(tiff.get(), TIFFTAG_XRESOLUTION, resolution->x);
    TIFFSetField(tiff.get(), TIFFTAG_YRESOLUTION, resolution->y);
    TIFFSetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT,
                 static_cast<int>(resolution->unit) + RESUNIT_NONE);
  }
  for (const Text& text : metadata.texts) {
    if (text.key == Text::kComment &&
        tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION) == nullptr) {
      TIFFSetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, text.value.c_str());
    } else {
      omissions.insert(text.name());
    }
  }
  return omissions;
}

}  // namespace cudafilters::denoise::photo
