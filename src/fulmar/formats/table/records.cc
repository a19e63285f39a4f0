#include "fulmar/formats/table/records.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr std::size_t kChunkBytes = 1 << 17;
constexpr std::size_t kLookAheadBytes = 1 << 14;
constexpr std::size_t kMaxRecordBytes = 1 << 24;
constexpr std::size_t kMostColumns = 100'000;

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

// Fixed-width exports pad with NULs, so those go too.
std::string_view trimmed(const char* first, const char* last) {
  while (first != last && static_cast<unsigned char>(*first) <= ' ') ++first;
  while (first != last && static_cast<unsigned char>(last[-1]) <= ' ') --last;
  return {first, last};
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(from, start)) != std::string::npos;
       start = at + from.size()) {
    result.append(text, start, at - start).append(to);
  }
  return result.append(text, start);
}

}  // namespace

std::string as_utf8(std::string_view text) {
  namespace conv = boost::locale::conv;
  try {
    return conv::utf_to_utf<char>(text.data(), text.data() + text.size(), conv::stop);
  } catch (const conv::conversion_error&) {
    std::u32string letters;  // Latin-1's bytes are Unicode's first 256 letters.
    for (const unsigned char byte : text) letters += byte;
    return conv::utf_to_utf<char>(letters);
  }
}

TableSource table_in_bytes(Path name, std::string bytes) {
  return {std::move(name), [bytes = std::make_shared<const std::string>(std::move(bytes))] {
            return ReadBytes([bytes, position = std::size_t{0}](std::span<char> buffer) mutable {
              const std::size_t count = bytes->copy(buffer.data(), buffer.size(), position);
              position += count;
              return count;
            });
          }};
}

TableSource table_in_file(const Path& file) {
  // A pipe cannot be opened twice.
  if (!std::filesystem::is_regular_file(file)) return table_in_bytes(file, read_file(file));
  return {file, [file] {
            auto stream = std::make_shared<std::ifstream>(file, std::ios::binary);
            return ReadBytes([file, stream](std::span<char> buffer) -> std::size_t {
              if (!stream->read(buffer.data(), buffer.size()) && !stream->eof()) {
                throw FileError(file, "cannot be read: {}", std::strerror(errno));
              }
              return stream->gcount();
            });
          }};
}

RecordScanner::RecordScanner(const TableSource& source, char separator, std::size_t skip_lines)
    : name_(source.name), read_(source.open()), separator_(separator) {
  refill();
  for (const char* magic : {"\xff\xfe", "\xfe\xff", "PK\x03\x04", "\xd0\xcf\x11\xe0"}) {
    if (buffer_.starts_with(magic)) {
      throw FileError(name_, "is a workbook or UTF-16 text; save it as \"CSV UTF-8\"");
    }
  }
  if (buffer_.starts_with("\xef\xbb\xbf")) position_ = 3;
  while (next_line_ <= skip_lines && !(exhausted_ && position_ == buffer_.size())) {
    if (buffer_.size() - position_ < 2) refill();
    if (position_ == buffer_.size()) break;
    const char byte = buffer_[position_++];
    if (byte == '\n' || (byte == '\r' && buffer_[position_] != '\n')) ++next_line_;
  }
}

void RecordScanner::refill() {
  buffer_.erase(0, position_);
  position_ = 0;
  std::size_t size = buffer_.size();
  if (size > kMaxRecordBytes) {
    throw FileError(name_, "line {}: the row is longer than 16 MB; is a quote left open?",
                    next_line_);
  }
  buffer_.resize(std::min(size + std::max(size, kChunkBytes), kMaxRecordBytes + 1));
  while (!exhausted_ && size < buffer_.size()) {
    const std::size_t count = read_(std::span(buffer_).subspan(size));
    exhausted_ = count == 0;
    size += count;
  }
  buffer_.resize(size);
}

bool RecordScanner::next() {
  if (!exhausted_ && buffer_.size() - position_ < kLookAheadBytes) refill();
  if (position_ == buffer_.size()) return false;
  line_ = next_line_;
  while (!split_record()) {
    next_line_ = line_;
    refill();
  }
  return true;
}

bool RecordScanner::is_last() const {
  return exhausted_ && buffer_.find_first_not_of(" \t\r\n,;|`\"", position_) == std::string::npos;
}

// Adds the cell whose opening quote is at the cursor. If text follows the closing quote, the quotes
// were part of the cell, as in `"giant" form`, and nothing is taken.
bool RecordScanner::take_quoted(const char*& cursor, const char* end) {
  bool has_doubled = false;
  std::size_t lines = 0;
  const char* close = cursor + 1;
  for (; close != end; ++close) {
    if (*close == '"') {
      if (close[1] != '"') break;
      has_doubled = true;
      ++close;
    } else if (*close == '\n' || (*close == '\r' && close[1] != '\n')) {
      ++lines;
    }
  }
  if (close == end) {
    if (exhausted_) throw FileError(name_, "line {}: a quote is never closed", next_line_);
    cursor = end;
    return true;
  }
  const char* after = close + 1;
  while (*after == ' ' && separator_ != ' ') ++after;
  if (after != end && *after != separator_ && *after != '\n' && *after != '\r') return false;
  const std::string_view cell = trimmed(cursor + 1, close);
  cells_.push_back(has_doubled ? rewritten_.emplace_back(replaced(cell, "\"\"", "\"")) : cell);
  next_line_ += lines;
  cursor = after;
  return true;
}

// False if the buffer ends before the record does. The string's closing NUL may be read.
bool RecordScanner::split_record() {
  cells_.clear();
  rewritten_.clear();
  const char* const start = buffer_.data() + position_;
  const char* const end = buffer_.data() + buffer_.size();
  const char separator = separator_;
  const char other_separator = separator == ' ' ? '\t' : separator;
  const char* cursor = start;
  for (;; ++cursor) {
    while (*cursor == ' ' || (*cursor == '\t' && separator == ' ')) ++cursor;
    if (*cursor != '"' || separator == kWholeLines || !take_quoted(cursor, end)) {
      const char* first = cursor;
      while (cursor != end && *cursor != separator && *cursor != other_separator &&
             *cursor != '\n' && *cursor != '\r') {
        ++cursor;
      }
      if (separator != ' ' || cursor != first) cells_.push_back(trimmed(first, cursor));
    }
    if (cursor == end || *cursor == '\n' || *cursor == '\r') break;
    if (cells_.size() == kMostColumns && separator != ' ') {  // Blanks part an outline's numbers.
      throw FileError(name_, "line {}: the row has more than {} columns", line_, kMostColumns);
    }
  }
  if (end - cursor < 2 && !exhausted_) return false;
  if (cursor != end) cursor += cursor[0] == '\r' && cursor[1] == '\n' ? 2 : 1;
  position_ = cursor - buffer_.data();
  ++next_line_;

  if (is_ascii({start, cursor})) return true;
  for (std::string_view& cell : cells_) {
    if (is_ascii(cell)) continue;
    cell = trim(rewritten_.emplace_back(replaced(as_utf8(cell), "\u00a0", " ")));
  }
  return true;
}

}  // namespace fulmar
