// Titles, dates, languages and chapters.
#pragma once

#include "tools/denoise/video/container.h"
#include "tools/denoise/video/losses.h"

namespace cudafilters::denoise::video {

// Leaves out what describes the old file's bytes, and under a mask what may be a thumbnail.
void copy_tags(const Task& task, const AVDictionary* from, AVDictionary** to);
// The statistics of a stream that is encoded again no longer hold.
void remove_statistics(AVDictionary** tags);

// Copies the file's tags and its chapters, which move by `shift` microseconds.
void copy_file_tags(const Task& task, const AVFormatContext& input, const Container& container,
                    int64_t shift, AVFormatContext& output, Losses& losses);

// The tags that an MP4 or MOV file holds only as QuickTime's keys, in place of the usual atoms.
std::vector<std::string> tags_needing_keys(const AVFormatContext& output);

}  // namespace cudafilters::denoise::video
