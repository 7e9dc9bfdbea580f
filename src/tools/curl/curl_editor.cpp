#include "tools/curl/curl_editor.h"

#include <utility>

#include "os/fs/path.h"

namespace retry {

namespace {

std::string format_curl_config(const CurlEditor::Options& options) {
  std::string text;
  for (const std::string& argument : options) {
    if (argument.starts_with("--")) {
      text += '\n' + argument;
      continue;
    }
    text += " \"";
    for (const char character : argument) {
      if (character == '"' || character == '\\' || character == '\n') text += '\\';
      text += character == '\n' ? 'n' : character;
    }
    text += '"';
  }
  return text + '\n';
}

}  // namespace

CurlEditor::CurlEditor(const ToolCall& call, const CurlCommand& command)
    : call_(call), command_(command) {
  // -q is effective only as the first argument.
  if (command.disables_default_config) leading_options_.emplace_back("-q");
}

void CurlEditor::prepend_options(const Options& options) { leading_options_.append_range(options); }

void CurlEditor::append_options(std::size_t operation_index, const Options& options) {
  const auto& [config_index, offset] = command_.operations.at(operation_index).end;
  if (config_index) {
    config_insertions_[*config_index][offset] += format_curl_config(options);
  } else {
    argv_insertions_[offset].append_range(options);
  }
}

Command CurlEditor::make_command() {
  std::vector<std::string> arguments = call_.argv;
  for (std::size_t index = 0; index < command_.config_files.size(); ++index) {
    const CurlConfigFile& config = command_.config_files[index];
    std::string& argument = arguments[config.argument_index];
    argument.replace(argument.size() - config.path.size(), config.path.size(),
                     get_config_path(index));
  }

  Command command{.working_directory = working_directory_};
  for (std::size_t index = 0; index <= arguments.size(); ++index) {
    if (index == call_.program.index + 1) command.argv.append_range(leading_options_);
    if (const auto entry = argv_insertions_.find(index); entry != argv_insertions_.end()) {
      command.argv.append_range(entry->second);
    }
    if (index < arguments.size()) command.argv.push_back(std::move(arguments[index]));
  }
  return command;
}

std::string CurlEditor::get_config_path(std::size_t config_index) {
  const CurlConfigFile& config = command_.config_files[config_index];
  const auto insertions = config_insertions_.find(config_index);
  if (insertions == config_insertions_.end()) {
    return working_directory_.empty() ? config.path
                                      : value_or_throw(make_absolute_path(config.path));
  }
  std::string text;
  std::size_t copied_size = 0;
  for (const auto& [offset, inserted_text] : insertions->second) {
    text.append(config.text, copied_size, offset - copied_size).append(inserted_text);
    copied_size = offset;
  }
  auto file = ReportFile::create(call_.program, text.append(config.text, copied_size));
  if (!file) throw Error{"cannot copy a config file of curl"};
  return config_copies_.emplace_back(*std::move(file)).get_path();
}

}  // namespace retry
