#include "sim/engine.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/NetZone.hpp>

namespace breakeven {

/// Presents the running Engine's queue to SimGrid, which has one engine per process and never drops a model.
class EventModel final : public simgrid::kernel::resource::Model {
 public:
  EventModel() : Model("breakeven") {}

  static EventModel& instance() {
    static EventModel& model = install();
    return model;
  }

  void run(Engine& engine) {
    engine_ = &engine;
    lag_ = Time();
    simgrid::s4u::Engine::get_instance()->run();
    engine_ = nullptr;
  }

  double next_occurring_event(double now) override {
    const bool is_idle = engine_->failure_ || engine_->queue_->empty();
    until_event_ = is_idle ? INFINITY : (engine_->queue_->next_time() - engine_->now_ + lag_).seconds();
    // SimGrid loses a flow whose end its clock steps over. Steps that at most double the clock are not rounded.
    if (engine_->active_flows_ > 0) return std::min(until_event_, std::max(now, 1.0));
    return is_idle ? -1 : until_event_;
  }

  void update_actions_state(double /*now*/, double /*delta*/) override {}

 private:
  static EventModel& install() {
    // SimGrid's own handler would answer Ctrl-C with a list of actors, of which we have none.
    const auto on_interrupt = std::signal(SIGINT, SIG_DFL);
    auto* simgrid = simgrid::s4u::Engine::get_instance();
    std::signal(SIGINT, on_interrupt);
    // The flow model's defaults describe TCP.
    simgrid::s4u::Engine::set_config("network/model", std::string("CM02"));
    simgrid::s4u::Engine::set_config("network/crosstraffic", false);
    simgrid::s4u::Engine::set_config("surf/precision", 1e-13);
    simgrid::s4u::create_empty_zone("breakeven");  // SimGrid does not run without a platform.
    const auto model = std::make_shared<EventModel>();
    simgrid->add_model(model);
    simgrid::s4u::Engine::on_time_advance_cb([self = model.get()](double step) { self->advance(step); });
    return *model;
  }

  void advance(double step) {
    const Time next = engine_->queue_->next_time();
    if (step >= until_event_) {
      engine_->fire_events_at(next);
      // Without flows no other model can have a say, and a turn of SimGrid's loop costs more than an event.
      for (int instant = 0; instant < 256 && !engine_->has_flows_ && !engine_->failure_ && !engine_->queue_->empty();
           ++instant)
        engine_->fire_events_at(engine_->queue_->next_time());
      lag_ = engine_->now_ - next;
    } else if (!engine_->failure_) {
      // Only a flow ends. Its event is queued next, at this time.
      const auto room = static_cast<double>((next - engine_->now_).picoseconds());
      engine_->now_ = step * 1e12 >= room ? next : engine_->now_ + Time::from_seconds(step);
    }
  }

  Engine* engine_ = nullptr;
  double until_event_ = 0;
  Time lag_;  // Of SimGrid's clock, which the next step makes up for.
};

void Engine::start_simgrid() { EventModel::instance(); }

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
      left_core_at = Time();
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
  EventModel::instance().run(*this);
  if (!failure_) return;
  while (!queue_->empty()) queue_->pop().discard();
  std::rethrow_exception(failure_);
}

}  // namespace breakeven
