#include "util/strings.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace retry {
namespace {

// Returns the optimal string alignment distance, in which an insertion, a deletion, a substitution
// and a transposition of adjacent characters each cost 1.
std::size_t compute_edit_distance(std::string_view source, std::string_view target) {
  std::vector cost(source.size() + 1, std::vector<std::size_t>(target.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t row = 1; row <= source.size(); ++row) {
    cost[row][0] = row;
    for (std::size_t column = 1; column <= target.size(); ++column) {
      const std::size_t substitution_cost =
          cost[row - 1][column - 1] + (source[row - 1] == target[column - 1] ? 0 : 1);
      cost[row][column] =
          std::min({substitution_cost, cost[row - 1][column] + 1, cost[row][column - 1] + 1});
      if (row > 1 && column > 1 && source[row - 1] == target[column - 2] &&
          source[row - 2] == target[column - 1]) {
        cost[row][column] = std::min(cost[row][column], cost[row - 2][column - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string_view trim_whitespace(std::string_view text) {
  constexpr std::string_view kWhitespace = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kWhitespace)));
  return text.substr(0, text.find_last_not_of(kWhitespace) + 1);
}

std::string to_lowercase(std::string_view text) {
  std::string lowercase{text};
  for (char& character : lowercase) {
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  }
  return lowercase;
}

std::vector<std::string_view> split_string(std::string_view text, char separator) {
  std::vector<std::string_view> substrings;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    substrings.push_back(text.substr(0, end));
  }
  return substrings;
}

bool is_listed_name(std::string_view name, std::string_view names) {
  if (name.empty() || name.contains(' ')) return false;
  for (std::size_t offset = names.find(name); offset != std::string_view::npos;
       offset = names.find(name, offset + 1)) {
    const std::size_t end = offset + name.size();
    if ((offset == 0 || names[offset - 1] == ' ') && (end == names.size() || names[end] == ' '))
      return true;
  }
  return false;
}

std::vector<std::string> wrap_text(std::string_view text, std::size_t width) {
  assert(width > 0);
  std::vector<std::string> lines;
  for (const std::string_view word : split_string(text, ' ')) {
    if (lines.empty() || lines.back().size() + word.size() >= width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string_view find_closest_match(std::string_view word,
                                    const std::vector<std::string_view>& candidates) {
  const std::string input = to_lowercase(word.substr(0, 64));
  std::string_view best_candidate;
  std::size_t min_distance = (input.size() + 2) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    const bool has_common_affix = std::min(input.size(), candidate.size()) >= 3 &&
                                  (candidate.starts_with(input) || input.ends_with(candidate));
    const std::size_t distance =
        std::min(compute_edit_distance(input, candidate), has_common_affix ? 1 : min_distance);
    if (distance < min_distance) {
      min_distance = distance;
      best_candidate = candidate;
    }
  }
  return best_candidate;
}

}  // namespace retry
