#include "tools/shell/shell_line.h"

#include <algorithm>
#include <cstdlib>

#include "support/testing.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Formats each call of `line` as "[a,b]", or "(a,b)" in a substitution, with "?" for kUnknownText.
std::string format_parsed_line(const std::string& line,
                               const std::vector<std::string>& arguments = {"x y", "z"}) {
  const auto calls = parse_shell_line(line, arguments);
  if (!calls) return "script";
  std::string text;
  for (const ShellCall& call : *calls) {
    const std::string argv = join_strings(call.argv, ",");
    text += call.is_in_substitution ? "(" + argv + ")" : "[" + argv + "]";
  }
  std::ranges::replace(text, kUnknownText, '?');
  return text;
}

std::string repeat_shell_text(const std::string& text, std::size_t count) {
  return join_strings(std::vector(count, text), "");
}

TEST_CASE("parse_shell_line: returns the simple commands") {
  const auto [line, expected] = GENERATE(table<std::string, std::string>({
      {"", ""},
      {"# a || b\n A=1 git  push # why", "[git,push]"},
      {R"(a 'b |c'"$1"\; $1 "$@" "" a#b "\a\$" "b$")", R"([a,b |cx y;,x,y,x y,z,,a#b,\a$,b$])"},
      {"a >f 2>&1 b|c &&\n d \\\n e; exec f <<<g;", "[a,b][c][d,e][exec,f]"},
      {"a &>f |& b 2 >>f; >g", "[a][b,2]"},
      {R"x(v=$(a "$(b ")" ')')" | c); d "<$(e)>")x", "(b,),))(a,?)(c)(e)[d,<?>]"},
      {"a <(b) >(c) < <(d) >$(e)", "(b)(c)(d)(e)[a,?,?]"},
      {"a $(b # )\n) $(<f) $()", "(b)[a,?,?,?]"},
      {R"x(a ${X:-"$(b)"} $((1 + (2 * $(c)))) ${#1} $#)x", "(b)(c)[a,?,?,?,?]"},
      {"a %{http_code} -I{} {b,c}", "[a,%{http_code},-I{},?b,c}]"},
      {"test ! -f x && [ a ]; a '$?' if", "[test,!,-f,x][[,a,]][a,$?,if]"},
      {"\"$(a)/curl\" u", "(a)[?/curl,u]"},
  }));
  CAPTURE(line);
  CHECK(format_parsed_line(line) == expected);
}

TEST_CASE("parse_shell_line: expands only the variables whose values are known") {
  const auto [line, expected] = GENERATE(table<std::string, std::string>({
      {R"($TEST_DL "$2" "${TEST_DL}")", "[curl,-o,z,curl -o]"},
      {"A=curl B=\"$A -s\"; $B u", "[curl,-s,u]"},
      {"A=$1; E=; $E a \"$A\"", "[a,x y]"},
      {"HOME=/h; A=\"$@\"; a \"$A\" ~/b", "[a,x y z,/h/b]"},
      {"A=1; A=2 a $A; a $A", "[a,1][a,1]"},
      {"A=1; A=2 :; a $A", "[:][a,?]"},
      {"A=1; a && A=2 && a $A; a $A", "[a][a,2][a,?]"},
      {"A=1; A=2 | a $A; B=1; a | B=2; a $B", "[a,?][a][a,?]"},
      {"A=1; a $(A=2; b $A) $A", "(b,2)[a,?,?]"},
      {"A=1; A+=2; B=$(b); a $A $B", "(b)[a,?2,?]"},
      {"A=1; B=2; IFS= read -r A; a $A $B", "[read,-r,A][a,?,2]"},
      {"export TEST_DL=b; a $TEST_DL $2", "[export,TEST_DL=b][a,?,z]"},
      {"A=1; export $(b); a $A", "(b)[export,?][a,?]"},
      {"A=1; printf -v A b; a $A", "[printf,-v,A,b][a,?]"},
      {"A=; a ${A:=b} $A", "[a,?,?]"},
      {"A=1; a $((A++)) $A", "[a,?,?]"},
      {"IFS=:; a $2 \"$2\"", "[a,?,z]"},
      {"set -euo pipefail; a $2; set -- b; a $2", "[set,-euo,pipefail][a,z][set,--,b][a,?]"},
      {"shift; a $1 \"$@\"", "[shift][a,?,?]"},
      {"a $RETRY_ATTEMPT $PWD $3 $TEST_UNSET", "[a,?,?,?,?]"},
      {"test_function u", "[?,u]"},
  }));
  ::setenv("TEST_DL", "curl -o", 1);
  ::setenv("BASH_FUNC_test_function%%", "() { :; }", 1);
  CAPTURE(line);
  CHECK(format_parsed_line(line) == expected);
  ::unsetenv("TEST_DL");
  ::unsetenv("BASH_FUNC_test_function%%");
}

TEST_CASE("parse_shell_line: expands an empty \"$@\" to no field") {
  CHECK(format_parsed_line(R"("$@" a "$@" "b$@" "$@""")", {}) == "[a,b,]");
}

TEST_CASE("parse_shell_line: rejects scripts and unsupported syntax") {
  const std::string line = GENERATE(
      "a || b", "a & b", "a &", "! a", "time ! a", "if a; then b; fi", "case a in a) b;; esac",
      "for a in b; do c; done", "while a; do b; done", "f() { a; }", "function f { a; }", "(a)",
      "{ a; }", "a <<E\nb\nE", "a <<-E", "a `b`", "a \"`b`\"", "eval a", "command eval a", ". f",
      "source f", "a; b $?", "a \"${?}\"", "a $(($? + 1))", "a ${X:-$?}", "a ${PIPESTATUS[0]}",
      "a ${!X}", "set +e", "set -u +xe", "set +o errexit", "a $(b || c)", "[[ a ]]", "A=(b)",
      "A[0]=b", "a 'b", "a \"b", "a $(b", "a ${b", "a )", "a |", "a &&", "; a", "a;; b", "a >",
      "a $'b'", "$(a) b", "$TEST_UNSET b", "unset -f curl", "command cd d", "builtin type curl",
      "hash", "hash -t curl");
  CAPTURE(line);
  CHECK(format_parsed_line(line) == "script");
}

TEST_CASE("parse_shell_line: bounds the nesting depth and the size of expansions") {
  for (const char* text : {"a $(", "${a:-", "$((", "a <(", "A=$A$A;"}) {
    CHECK(format_parsed_line("A=a; " + repeat_shell_text(text, 100'000)) == "script");
  }
  for (const char* text : {"a;", "A=1 ", "A=1|", "1", "{", "\\\n", "time "}) {
    CHECK(parse_shell_line("a; " + repeat_shell_text(text, 20'000) + "/a", {}));
  }
}

TEST_CASE("find_shell_invocation: finds the line and its arguments") {
  const auto [command, expected] = GENERATE(table<std::string, std::string>({
      {"sh -c LINE", "LINE:"},
      {"/bin/dash -ec LINE name", "LINE:"},
      {"bash -euo pipefail -c LINE name a -b", "LINE:a,-b"},
      {"bash --norc -e -o pipefail -c -- -LINE bash a", "-LINE:a"},
      {"bash -lc LINE", "LINE:"},
      {"ash -c +x -e LINE", "LINE:"},
      {"bash -co pipefail LINE", "LINE:"},
      {"sh", ""},
      {"sh -c", ""},
      {"sh -c -o", ""},
      {"sh script -c LINE", ""},
      {"sh -- -c LINE", ""},
      {"sh -nc LINE", ""},
      {"sh -vc LINE", ""},
      {"sh -o noexec -c LINE", ""},
      {"bash --rcfile f -c LINE", ""},
      {"zsh -c LINE", ""},
  }));
  std::vector<std::string> argv{"env"};
  for (const std::string_view argument : split_string(command, ' ')) argv.emplace_back(argument);
  const auto invocation = find_shell_invocation(argv, 1);
  CAPTURE(command);
  CHECK((invocation ? argv[invocation->line_index] + ":" + join_strings(invocation->arguments, ",")
                    : "") == expected);
  CHECK_FALSE(find_shell_invocation(argv, argv.size()));
}

}  // namespace
}  // namespace retry::test
