#include "sim/engine.hpp"

#include <csignal>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace breakeven {

/// Presents the running Engine's queue to SimGrid, which has one engine per process and never drops a model.
class EventModel final : public simgrid::kernel::resource::Model {
 public:
  EventModel() : Model("breakeven") {}

  static void run(Engine& engine) {
    static EventModel& model = install();
    model.engine_ = &engine;
    simgrid::s4u::Engine::get_instance()->run();
    model.engine_ = nullptr;
  }

  double next_occurring_event(double /*now*/) override {
    if (engine_->failure_ || engine_->queue_->empty()) return -1;
    return (engine_->queue_->next_time() - engine_->now_).seconds();
  }

  void update_actions_state(double /*now*/, double /*delta*/) override {}

 private:
  static EventModel& install() {
    // SimGrid's own handler would answer Ctrl-C with a list of actors, of which we have none.
    const auto on_interrupt = std::signal(SIGINT, SIG_DFL);
    auto* simgrid = simgrid::s4u::Engine::get_instance();
    std::signal(SIGINT, on_interrupt);
    simgrid::s4u::create_empty_zone("breakeven");  // SimGrid does not run without a platform.
    const auto model = std::make_shared<EventModel>();
    simgrid->add_model(model);
    simgrid::s4u::Engine::on_time_advance_cb(
        [self = model.get()](double /*delta*/) { self->engine_->fire_events_at(self->engine_->queue_->next_time()); });
    return *model;
  }

  Engine* engine_ = nullptr;
};

Time Engine::next_change() const {
  const Time later = queue_->next_later_time();
  return later == Time::never() ? now_ : later;
}

void Engine::fire_events_at(Time time) {
  now_ = time;
  try {
    while (!failure_ && queue_->next_time() == time) {
      Event& event = queue_->pop();
      ++events_fired_;
      if (observer_ != nullptr) observer_->on_firing(event, now_);
      event.fire();
    }
  } catch (...) {
    fail(std::current_exception());
  }
}

void Engine::fail(std::exception_ptr failure) {
  if (!failure_) failure_ = std::move(failure);
}

void Engine::run() {
  EventModel::run(*this);
  if (!failure_) return;
  while (!queue_->empty()) queue_->pop().discard();
  std::rethrow_exception(failure_);
}

}  // namespace breakeven
