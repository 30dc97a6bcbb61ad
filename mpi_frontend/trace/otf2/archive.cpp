#include "mpi_frontend/trace/otf2/archive.hpp"

#include <fmt/core.h>
#include <otf2/otf2.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "mpi_frontend/op/workload.hpp"
#include "sim/errors.hpp"

namespace breakeven {
namespace {

/// An open archive. libotf2 prints its errors unless somebody takes them.
class Reader {
 public:
  explicit Reader(const std::string& anchor) : anchor_(anchor) {
    OTF2_Error_RegisterCallback(
        [](void* first, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
          if (auto& cause = *static_cast<OTF2_ErrorCode*>(first); cause <= OTF2_SUCCESS) cause = code;
          return code;
        },
        &first_error);
    first_error = OTF2_SUCCESS;
    reader_.reset(need(OTF2_Reader_Open(anchor.c_str()), "the archive"));
    check(OTF2_Reader_SetSerialCollectiveCallbacks(get()), "the archive");
  }

  OTF2_Reader* get() const { return reader_.get(); }

  void check(OTF2_ErrorCode code, std::string_view what) const {
    const OTF2_ErrorCode cause = std::exchange(first_error, OTF2_SUCCESS);
    if (code != OTF2_SUCCESS)
      throw InputError(fmt::format("{}: cannot read {}: {}", anchor_, what,
                                   OTF2_Error_GetDescription(cause > OTF2_SUCCESS ? cause : code)));
  }

  template <class T>
  T* need(T* handle, std::string_view what) const {
    check(handle == nullptr ? OTF2_ERROR_INVALID : OTF2_SUCCESS, what);
    return handle;
  }

 private:
  static inline OTF2_ErrorCode first_error = OTF2_SUCCESS;
  const std::string& anchor_;
  std::unique_ptr<OTF2_Reader, decltype(&OTF2_Reader_Close)> reader_{nullptr, OTF2_Reader_Close};
};

struct Definitions {
  Archive& archive;
  std::unordered_map<std::uint32_t, std::string> strings;
  std::unordered_map<std::uint32_t, std::uint32_t> region_names;
  std::int64_t threads = 0;
};

/// Makes a C callback of a lambda that takes the definitions and the record's fields.
template <class Take>
constexpr auto on_definition(Take /*take*/) {
  return [](void* all, auto... fields) {
    Take()(*static_cast<Definitions*>(all), fields...);
    return OTF2_CALLBACK_SUCCESS;
  };
}

void add_group(Archive& archive, OTF2_GroupRef group, OTF2_GroupType type, std::span<const std::uint64_t> members) {
  if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) archive.locations.assign(members.begin(), members.end());
  if (type == OTF2_GROUP_TYPE_COMM_SELF) archive.groups[group].is_self = true;
  if (type == OTF2_GROUP_TYPE_COMM_GROUP) archive.groups[group].ranks.assign(members.begin(), members.end());
}

auto definition_callbacks() {
  std::unique_ptr<OTF2_GlobalDefReaderCallbacks, decltype(&OTF2_GlobalDefReaderCallbacks_Delete)> owner(
      OTF2_GlobalDefReaderCallbacks_New(), OTF2_GlobalDefReaderCallbacks_Delete);
  auto* on = owner.get();
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      on, on_definition([](Definitions& all, auto resolution, auto offset, auto...) {
        all.archive.ticks_per_second = resolution;
        all.archive.first_tick = offset;
      }));
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      on, on_definition([](Definitions& all, auto self, auto text) { all.strings[self] = text; }));
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      on, on_definition([](Definitions& all, auto self, auto name, auto...) { all.region_names[self] = name; }));
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(on,
                                                    on_definition([](Definitions& all, auto, auto, auto type, auto...) {
                                                      all.threads += type == OTF2_LOCATION_TYPE_CPU_THREAD ? 1 : 0;
                                                    }));
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(on, on_definition([](Definitions& all, auto self, auto, auto type,
                                                                      auto paradigm, auto, auto count, auto members) {
                                                   if (paradigm == OTF2_PARADIGM_MPI)
                                                     add_group(all.archive, self, type, {members, count});
                                                 }));
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(
      on, on_definition(
              [](Definitions& all, auto self, auto, auto group, auto...) { all.archive.group_of_comm[self] = group; }));
  OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(
      on, on_definition(
              [](Definitions& all, auto self, auto, auto comm, auto...) { all.archive.comm_of_window[self] = comm; }));
  return owner;
}

struct Events {
  const Archive& archive;
  const std::function<void(int, const Record&)>& visit;
  int rank = 0;
  std::exception_ptr failure;
};

/// Makes a C callback of a lambda that turns the event's fields into a Record. No exception may pass through C.
template <class Convert>
constexpr auto on_event(Convert /*convert*/) {
  return [](OTF2_LocationRef, OTF2_TimeStamp tick, std::uint64_t position, void* data, OTF2_AttributeList*,
            auto... fields) {
    Events& events = *static_cast<Events*>(data);
    try {
      Record record = Convert()(fields...);
      const std::uint64_t ticks = tick - std::min(tick, events.archive.first_tick);
      record.time =
          Time::from_seconds(static_cast<double>(ticks) / static_cast<double>(events.archive.ticks_per_second));
      record.position = static_cast<std::int64_t>(position);
      events.visit(events.rank, record);
      return OTF2_CALLBACK_SUCCESS;
    } catch (...) {
      events.failure = std::current_exception();
      return OTF2_CALLBACK_INTERRUPT;
    }
  };
}

using enum Record::Kind;

template <Record::Kind kind>
constexpr auto of_object = on_event([](auto object) { return Record{kind, object}; });
template <Record::Kind kind>
constexpr auto of_request = on_event([](auto id) { return Record{.kind = kind, .id = id}; });
template <Record::Kind kind>
constexpr auto of_message = on_event([](auto peer, auto comm, auto tag, auto bytes, auto... id) {
  return Record{kind, comm, peer, tag, bytes, bytes, id...};
});
template <Record::Kind kind>
constexpr auto of_collective = on_event([](auto which, auto comm, auto root, auto sent, auto received, auto... id) {
  return Record{kind, comm, root, which, sent, received, id...};
});
template <Record::Kind kind>
constexpr auto of_transfer =
    on_event([](auto win, auto target, auto bytes, auto id) { return Record{kind, win, target, 0, bytes, bytes, id}; });
template <Record::Kind kind>
constexpr auto of_completion =
    on_event([](auto win, auto id) { return Record{.kind = kind, .object = win, .id = id}; });
template <Record::Kind kind>
constexpr auto of_target = on_event([](auto win, auto target, auto) { return Record{kind, win, target}; });
constexpr auto of_lock =
    on_event([](auto win, auto target, auto, auto type) { return Record{lock, win, target, type}; });

auto event_callbacks() {
  std::unique_ptr<OTF2_EvtReaderCallbacks, decltype(&OTF2_EvtReaderCallbacks_Delete)> owner(
      OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
  auto* on = owner.get();
  OTF2_EvtReaderCallbacks_SetEnterCallback(on, of_object<enter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(on, of_object<leave>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(on, of_message<send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on, of_message<isend>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on, of_message<receive>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on, of_message<receive_completed>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on, of_request<receive_started>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on, of_request<completed>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on, of_request<cancelled>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, of_collective<collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on, of_request<collective_started>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(on, of_collective<collective_completed>);
  OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback(on, of_object<win_create>);
  OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback(on, of_object<win_destroy>);
  OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(
      on, on_event([](auto which, auto, auto win, auto...) { return Record{win_collective, win, 0, which}; }));
  OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback(
      on, on_event([](auto, auto win, auto group) { return Record{group_sync, win, group}; }));
  OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback(on, of_lock);
  OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback(on, of_lock);
  OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback(on, of_target<unlock>);
  OTF2_EvtReaderCallbacks_SetRmaSyncCallback(on, of_target<Record::Kind::sync>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(on, of_transfer<put>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(on, of_transfer<get>);
  OTF2_EvtReaderCallbacks_SetRmaAtomicCallback(
      on, on_event([](auto win, auto target, auto type, auto sent, auto received, auto id) {
        return Record{atomic, win, target, type, sent, received, id};
      }));
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(on, of_completion<done_locally>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(on, of_completion<done_locally>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback(on, of_completion<done_remotely>);
  return owner;
}

}  // namespace

Archive::Archive(std::string anchor) : anchor_(std::move(anchor)) {
  const Reader reader(anchor_);
  Definitions all{*this};
  auto* global = reader.need(OTF2_Reader_GetGlobalDefReader(reader.get()), "the definitions");
  OTF2_Reader_RegisterGlobalDefCallbacks(reader.get(), global, definition_callbacks().get(), &all);
  std::uint64_t count = 0;
  reader.check(OTF2_Reader_ReadAllGlobalDefinitions(reader.get(), global, &count), "the definitions");
  if (locations.empty() || locations.size() > most_ranks || ticks_per_second == 0) {
    throw InputError(fmt::format("{}: expected a clock, and a group of 1 to {} MPI locations", anchor_, most_ranks));
  }
  for (const auto& [region, name] : all.region_names) regions[region] = all.strings[name];
  for (const auto& [number, group] : groups) {
    if (std::ranges::all_of(group.ranks, [&](std::int64_t rank) { return rank >= 0 && rank < std::ssize(locations); }))
      continue;
    throw InputError(fmt::format("{}: group {} has a member that is no MPI rank", anchor_, number));
  }
  std::erase_if(group_of_comm, [&](const auto& entry) { return !groups.contains(entry.second); });
  other_threads = std::max<std::int64_t>(all.threads - std::ssize(locations), 0);
}

void Archive::read_events(const std::function<void(int, const Record&)>& visit) const {
  const Reader reader(anchor_);
  for (const std::uint64_t location : locations)
    reader.check(OTF2_Reader_SelectLocation(reader.get(), location), "the archive");
  reader.check(OTF2_Reader_OpenDefFiles(reader.get()), "the local definitions");
  reader.check(OTF2_Reader_OpenEvtFiles(reader.get()), "the events");
  const auto callbacks = event_callbacks();
  Events events{*this, visit};
  for (std::uint64_t count = 0; events.rank < std::ssize(locations); ++events.rank) {
    const std::uint64_t location = locations[events.rank];
    const std::string what = fmt::format("the events of location {}", location);
    // A location's own definitions map its numbers to the global ones. It may have none.
    if (auto* local = OTF2_Reader_GetDefReader(reader.get(), location)) {
      reader.check(OTF2_Reader_ReadAllLocalDefinitions(reader.get(), local, &count), what);
      OTF2_Reader_CloseDefReader(reader.get(), local);
    }
    auto* stream = reader.need(OTF2_Reader_GetEvtReader(reader.get(), location), what);
    OTF2_Reader_RegisterEvtCallbacks(reader.get(), stream, callbacks.get(), &events);
    const OTF2_ErrorCode status = OTF2_Reader_ReadAllLocalEvents(reader.get(), stream, &count);
    if (events.failure) std::rethrow_exception(events.failure);
    reader.check(status, what);
    OTF2_Reader_CloseEvtReader(reader.get(), stream);
  }
}

}  // namespace breakeven
