#include "environment/log_detection.h"

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("classify_stdout_consumer: reports a job log only if the reader is outside the job") {
  using enum StdoutConsumer;
  using Origin = ProcessOrigin;
  using Role = Ancestor::Role;
  using ReadAccess = Ancestor::ReadAccess;
  const Ancestor job{.is_in_job = true};
  const Ancestor outside_job{.is_in_job = false};
  const Ancestor inaccessible{.read_access = ReadAccess::unknown};
  const Ancestor entry{.is_in_job = true, .shares_stdout = true};
  const Ancestor redirected{
      .is_in_job = true, .shares_stdout = true, .has_descendant_reader = true};
  const Ancestor runner{
      .role = Role::runner, .is_in_job = false, .read_access = ReadAccess::stdout_and_stderr};
  const Ancestor non_reading_runner{.role = Role::runner, .is_in_job = false};
  const Ancestor inaccessible_runner{.role = Role::runner, .read_access = ReadAccess::unknown};
  const Ancestor su{.role = Role::su, .read_access = ReadAccess::unknown};
  const Ancestor task{
      .role = Role::runner, .is_in_job = true, .read_access = ReadAccess::stdout_and_stderr};
  const Ancestor unnamed_runner{.is_in_job = false, .read_access = ReadAccess::stdout_and_stderr};
  const Ancestor reading_shell{.is_in_job = false, .read_access = ReadAccess::stdout_only};
  const Ancestor reading_job{.is_in_job = true, .read_access = ReadAccess::stdout_and_stderr};
  const Ancestor reader_without_environment{.read_access = ReadAccess::stdout_and_stderr};
  const CiKind ci_kind = CiKind::with_container_steps;

  // clang-format off
  const std::vector<std::tuple<std::string, StdoutConsumer, ProcessContext>> cases{
      {"/proc is unreadable", unknown,
       {ci_kind, true, Origin::container, {}}},
      {"descendant of a step", job_log,
       {ci_kind, false, Origin::host, {job, job, runner, inaccessible}}},
      {"retry is the step process", job_log,
       {ci_kind, false, Origin::host, {job, runner}}},
      {"script of an Azure task", job_log,
       {ci_kind, false, Origin::host, {job, task, non_reading_runner}}},
      {"pipeline in a step", unknown,
       {ci_kind, false, Origin::host, {job, job, non_reading_runner, inaccessible}}},
      {"output captured within the job", unknown,
       {ci_kind, false, Origin::host, {job, reading_job, non_reading_runner}}},
      {"runner with an unknown name", job_log,
       {ci_kind, false, Origin::host, {job, outside_job, unnamed_runner, inaccessible}}},
      {"unknown reader outside CI", unknown,
       {CiKind::none, false, Origin::host, {outside_job, unnamed_runner}}},
      {"$(...) after exporting the variable", unknown,
       {ci_kind, false, Origin::host, {job, reading_shell, outside_job}}},
      {"unknown reader inside a job", unknown,
       {ci_kind, false, Origin::host, {job, unnamed_runner, job, outside_job}}},
      {"unknown reader below a runner", unknown,
       {ci_kind, false, Origin::host, {job, unnamed_runner, non_reading_runner}}},
      {"reader with a cleared environment", unknown,
       {ci_kind, false, Origin::host, {job, reader_without_environment, outside_job}}},
      {"runner of another user", job_log,
       {ci_kind, false, Origin::host, {job, entry, inaccessible_runner, inaccessible}}},
      {"step started through su", job_log,
       {ci_kind, false, Origin::host, {job, entry, su, inaccessible_runner, inaccessible}}},
      {"pipeline below su", unknown,
       {ci_kind, false, Origin::host, {job, job, su, inaccessible_runner, inaccessible}}},
      {"inaccessible foreign process", unknown,
       {ci_kind, false, Origin::host, {job, entry, inaccessible, inaccessible}}},
      {"PID 1 of the host", unknown,
       {ci_kind, true, Origin::host, {job, entry}}},
      {"container of a job", job_log,
       {ci_kind, false, Origin::container, {job, entry}}},
      {"container started by a job", container,
       {CiKind::without_container_steps, false, Origin::container, {job, entry}}},
      {"sandbox started by a job", container,
       {ci_kind, true, Origin::sandbox, {entry}}},
      {"step started by exec", job_log,
       {ci_kind, false, Origin::step_exec, {job, entry}}},
      {"exec started by a job", unknown,
       {CiKind::without_container_steps, false, Origin::step_exec, {entry}}},
      {"exec without the CI variable", unknown,
       {ci_kind, true, Origin::exec, {entry}}},
      {"main process of a pod", job_log,
       {CiKind::none, true, Origin::container, {entry}}},
      {"pipeline in a pod", unknown,
       {CiKind::none, true, Origin::container, {outside_job, outside_job}}},
      {"pod with an inaccessible PID 1", unknown,
       {CiKind::none, true, Origin::container, {outside_job, inaccessible}}},
      {"exec > >(...) in a pod", unknown,
       {CiKind::none, true, Origin::container, {outside_job, redirected}}},
      {"container outside CI", container,
       {CiKind::none, false, Origin::container, {outside_job, entry}}},
  };
  // clang-format on
  for (const auto& [name, expected, context] : cases) {
    CAPTURE(name);
    CHECK(classify_stdout_consumer(context) == expected);
  }
}

}  // namespace
}  // namespace retry::test
