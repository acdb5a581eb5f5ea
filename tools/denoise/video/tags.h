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

// Respells the languages of the output's tracks if that keeps them, and adds what is lost.
void fit_track_tags(const Container& container, AVFormatContext& output, Losses& losses);

// The demuxer of MP4 and MOV repeats a tag such as make as make-eng. The muxer takes an atom's
// language from that, but among QuickTime's keys it would be a tag of its own.
void remove_repeated_tags(AVDictionary** tags);

// The tags that an MP4 or MOV file holds only as QuickTime's keys, in place of the usual atoms.
std::vector<std::string> tags_needing_keys(const AVFormatContext& output);

}  // namespace cudafilters::denoise::video
