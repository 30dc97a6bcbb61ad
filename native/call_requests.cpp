// What receives, waits and tests give back.

#include <algorithm>
#include <utility>
#include <vector>

#include "mpi_frontend/op/keys.hpp"
#include "native/call.hpp"

namespace breakeven::native {

namespace {

constexpr Outcome of_no_request{.source = any};

void fill(MPI_Status* status, const Outcome& outcome) {
  if (status == MPI_STATUS_IGNORE) return;
  status->MPI_SOURCE = outcome.source;
  status->MPI_TAG = outcome.tag;
  status->breakeven_cancelled = outcome.cancelled ? 1 : 0;
  status->breakeven_bytes = outcome.bytes;
}

}  // namespace

std::int64_t Call::request_name(MPI_Request given) {
  Ref<Request>& active = completion_.active.emplace_back();
  if (given == MPI_REQUEST_NULL) return number_of(Name::null);
  subject_ = self_.objects.at<RequestObject>(given).subject;
  const Name name = self_.job.name_of(given);
  active = self_.rank().requests.at(*self_.job.world, "request", name).active;
  return number_of(name);
}

Call& Call::request(MPI_Request* handle) {
  completion_.handles = {handle, 1};
  return set("request", request_name(*handle));
}

Call& Call::requests(MPI_Request* handles, int count) {
  if (count < 0) fail(MPI_ERR_COUNT, "there cannot be {} requests", count);
  completion_.handles = {handles, static_cast<std::size_t>(count)};
  std::vector<std::int64_t> names;
  for (const MPI_Request each : completion_.handles) names.push_back(request_name(each));
  return set_list("requests", names);
}

Call& Call::status(MPI_Status* given) {
  completion_.is_wanted = true;
  completion_.statuses = given;
  return *this;
}

Call& Call::statuses(MPI_Status* given) {
  completion_.has_many_statuses = true;
  return status(given);
}

Call& Call::polls(int* succeeded) {
  completion_.is_wanted = true;
  completion_.flag = succeeded;
  return *this;
}

Call& Call::index(int* chosen) { return indices(nullptr, chosen); }

Call& Call::indices(int* count, int* chosen) {
  completion_.count = count;
  completion_.indices = chosen;
  return *this;
}

void Call::settle_requests() {
  const Completion& asked = completion_;
  if (asked.flag != nullptr) *asked.flag = outcome_.flag ? 1 : 0;
  const bool has_any = std::ranges::any_of(asked.active, [](const Ref<Request>& each) { return each != nullptr; });
  const bool is_about_requests = op_.site.spec->takes(key::request) || op_.site.spec->takes(key::requests);
  // A probe finds the same message again and again.
  const bool has_taken = is_about_requests ? has_any : !op_.site.spec->name().ends_with("probe");
  if (outcome_.flag && has_taken) self_.stop_polling();
  if (outcome_.flag && !asked.has_many_statuses)
    fill(asked.statuses, is_about_requests && !has_any ? of_no_request : outcome_);
  if (asked.indices != nullptr && asked.count == nullptr) *asked.indices = outcome_.index;

  int done = 0;
  bool any_failed = false;
  for (std::size_t at = 0; at < asked.handles.size() && outcome_.flag; ++at) {
    const Ref<Request>& request = asked.active[at];
    const RequestHandle* now =
        request == nullptr ? nullptr : self_.rank().requests.find(self_.job.name_of(asked.handles[at]));
    const bool has_ended = now != nullptr && now->active == nullptr;
    if (asked.has_many_statuses && asked.statuses != MPI_STATUSES_IGNORE && (has_ended || asked.count == nullptr)) {
      MPI_Status& status = asked.statuses[asked.count == nullptr ? at : done];
      fill(&status, has_ended ? request->outcome : of_no_request);
      status.MPI_ERROR = has_ended ? static_cast<int>(request->outcome.error) : MPI_SUCCESS;
    }
    if (!has_ended) continue;
    any_failed = any_failed || request->outcome.error != ErrorClass::none;
    if (asked.count != nullptr) asked.indices[done++] = static_cast<int>(at);
    if (now->persistent == nullptr) self_.objects.remove(std::exchange(asked.handles[at], MPI_REQUEST_NULL));
  }
  if (asked.count != nullptr) *asked.count = has_any ? done : MPI_UNDEFINED;
  if (any_failed && asked.has_many_statuses) outcome_.error = static_cast<ErrorClass>(MPI_ERR_IN_STATUS);
}

}  // namespace breakeven::native

int MPI_Request_get_status(MPI_Request request, int* flag, MPI_Status* status) {
  using namespace breakeven;
  const void* caller = __builtin_return_address(0);
  return native::local(native::no_subject, [&](native::Process& self) {
    // A test of no requests only makes progress.
    self.enter(caller, native::Process::Polling::likely);
    self.run(self.op_named("testall").set(key::requests, {}));
    const Ref<Request> active = request == MPI_REQUEST_NULL
                                    ? nullptr
                                    : self.rank().requests.find(self.name_of(native::Kind::request, request))->active;
    *flag = active == nullptr || active->is_done();
    if (*flag != 0) native::fill(status, active == nullptr ? native::of_no_request : active->outcome);
  });
}
