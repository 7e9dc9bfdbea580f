#include "match/literal_prefilter.h"

#include <algorithm>
#include <cassert>
#include <ranges>

#include "os/cpu_features.h"

namespace retry {
namespace {

// Beyond any of these limits, matching all lines with RE2 is as fast as prefiltering.
constexpr std::size_t kMaxLiteralCount = 256;
constexpr std::size_t kMaxSelectedLiteralCount = 32;
constexpr std::size_t kMinBytesPerCandidate = 512;

constexpr std::size_t kStride = 128;
constexpr unsigned char kCaseBit = 0x20;

// Folds ASCII case. Some other bytes also become equal, which only adds candidate lines.
constexpr unsigned char fold_case(char byte) { return static_cast<unsigned char>(byte) | kCaseBit; }

// Advances `offset` past each stride of `text` in which no position matches the first, middle and
// last byte of `literal`, and returns the new offset.
//
// The inner loop is branch-free so that the compiler vectorizes it. With five patterns, a run is
// twice as fast as with converting to lowercase and calling memmem.
std::size_t skip_strides(std::string_view text, std::size_t offset, std::string_view literal) {
  const std::size_t last_index = literal.size() - 1;
  const std::size_t middle_index = last_index / 2;
  const unsigned char first_byte = fold_case(literal[0]);
  const unsigned char middle_byte = fold_case(literal[middle_index]);
  const unsigned char last_byte = fold_case(literal[last_index]);
  for (; offset + kStride + last_index <= text.size(); offset += kStride) {
    const char* stride = text.data() + offset;
    unsigned char min_difference = 1;
    for (std::size_t index = 0; index < kStride; ++index) {
      const int difference = (stride[index] ^ first_byte) |
                             (stride[index + middle_index] ^ middle_byte) |
                             (stride[index + last_index] ^ last_byte);
      min_difference = std::min(min_difference, static_cast<unsigned char>(difference & ~kCaseBit));
    }
    if (min_difference == 0) break;
  }
  return offset;
}

#ifdef __x86_64__
constexpr std::size_t kAvx2SizeThreshold = 4096;

// skip_strides compiled for AVX2, which not every x86-64 CPU supports.
[[gnu::target("avx2"), gnu::flatten]] std::size_t skip_strides_avx2(std::string_view text,
                                                                    std::size_t offset,
                                                                    std::string_view literal) {
  return skip_strides(text, offset, literal);
}
#endif

// Calls the variant of skip_strides that suits the CPU and the size of `text`.
std::size_t dispatch_skip_strides(std::string_view text, std::size_t offset,
                                  std::string_view literal) {
#ifdef __x86_64__
  if (text.size() > kAvx2SizeThreshold) {
    static const bool is_avx2_supported = has_avx2();
    if (is_avx2_supported) return skip_strides_avx2(text, offset, literal);
  }
#endif
  return skip_strides(text, offset, literal);
}

// Appends the lines of `text` that contain `literal` to `lines`. Returns false, with `lines`
// incomplete, if more than one stride per kMinBytesPerCandidate bytes needs a full search.
bool append_lines_containing(std::string_view literal, std::string_view text,
                             std::vector<std::string_view>& lines) {
  assert(!literal.empty());
  std::size_t remaining_search_count = 2 + text.size() / kMinBytesPerCandidate;
  for (std::size_t offset = 0; offset + literal.size() <= text.size(); --remaining_search_count) {
    if (remaining_search_count == 0) return false;
    offset = dispatch_skip_strides(text, offset, literal);
    const std::string_view stride = text.substr(offset, kStride + literal.size() - 1);
    const auto* match = std::ranges::search(stride, literal, {}, fold_case, fold_case).begin();
    if (match == stride.end()) {
      offset += kStride;
      continue;
    }
    offset += static_cast<std::size_t>(match - stride.begin());
    const std::size_t start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
    const std::size_t end = std::min(text.size(), text.find('\n', offset));
    lines.push_back(text.substr(start, end - start));
    offset = end + 1;
  }
  return true;
}

}  // namespace

LiteralPrefilter::LiteralPrefilter(const std::vector<std::string>& patterns,
                                   const RE2::Options& options) {
  for (const std::string& pattern : patterns) {
    if (int id = 0; filter_.Add(pattern, options, &id) != RE2::NoError) return;
  }
  filter_.Compile(&literals_);
  if (literals_.size() > kMaxLiteralCount) return;
  ids_by_selectivity_.assign_range(std::views::iota(0, static_cast<int>(literals_.size())));
  std::ranges::stable_sort(ids_by_selectivity_, {}, [this](int literal_id) {
    return literals_[static_cast<std::size_t>(literal_id)].size();
  });
  remaining_reselection_count_ = std::min(literals_.size(), kMaxSelectedLiteralCount);
  select_literals();
}

std::optional<std::vector<std::string_view>> LiteralPrefilter::find_candidate_lines(
    std::string_view text) {
  if (!selected_ids_) return std::nullopt;
  std::vector<std::string_view> lines;
  for (const int literal_id : *selected_ids_) {
    const std::string& literal = literals_[static_cast<std::size_t>(literal_id)];
    if (append_lines_containing(literal, text, lines)) continue;
    // This literal is frequent in `text`. Rank it as least selective, because the pattern may
    // contain a less frequent one.
    if (remaining_reselection_count_ > 0) {
      --remaining_reselection_count_;
      const auto position = std::ranges::find(ids_by_selectivity_, literal_id);
      std::rotate(ids_by_selectivity_.begin(), position, position + 1);
      select_literals();
    }
    return std::nullopt;
  }
  std::ranges::sort(lines, {}, &std::string_view::data);
  const auto duplicates = std::ranges::unique(lines, {}, &std::string_view::data);
  lines.erase(duplicates.begin(), duplicates.end());
  return lines;
}

bool LiteralPrefilter::can_any_pattern_match(const std::vector<int>& present_ids) const {
  std::vector<int> patterns;
  filter_.AllPotentials(present_ids, &patterns);
  return !patterns.empty();
}

// Assumes each literal to be present, least selective first, unless a pattern could then match. The
// literals that cannot be assumed become `selected_ids_`.
void LiteralPrefilter::select_literals() {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 128; };
  std::vector<int> assumed_ids;
  std::vector<int> selected_ids;
  bool is_usable = !can_any_pattern_match(assumed_ids);
  for (const int literal_id : ids_by_selectivity_) {
    assumed_ids.push_back(literal_id);
    if (!can_any_pattern_match(assumed_ids)) continue;
    assumed_ids.pop_back();
    selected_ids.push_back(literal_id);
    // RE2 converts non-ASCII bytes to lowercase differently from fold_case().
    const std::string& literal = literals_[static_cast<std::size_t>(literal_id)];
    is_usable = is_usable && !literal.empty() && std::ranges::all_of(literal, is_ascii);
  }
  selected_ids_ = is_usable && selected_ids.size() <= kMaxSelectedLiteralCount
                      ? std::optional{selected_ids}
                      : std::nullopt;
}

}  // namespace retry
