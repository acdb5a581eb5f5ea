#pragma once

#include <string>

namespace cudafilters::common {

// Prints "SUBJECT: TEXT" on the standard output. It never waits: a thread of the log's own does the
// writing. If nobody reads the output, lines are dropped, and a later one says how many.
void log(const std::string& subject, const std::string& text);

// Waits a second at most for the lines that are still to be written.
void flush_log();

}  // namespace cudafilters::common
