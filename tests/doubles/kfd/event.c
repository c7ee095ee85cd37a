/* Implements KFD's events, on which a thread sleeps until a GPU or another thread sets them. */
#include "driver.h"

#include <errno.h>
#include <stdlib.h>

/* A signal event's id is its slot in the page of mailboxes. The few other events follow. */
enum { SIGNAL_EVENTS = KFD_SIGNAL_EVENT_LIMIT, EVENTS = SIGNAL_EVENTS + 64 };
#define EMPTY_MAILBOX UINT64_MAX

struct event {
  bool exists, resets_itself, is_set;
  uint32_t type;
  uint64_t age; /* Grows each time that it is set. */
  struct kfd_hsa_memory_exception_data fault;
};

struct waiter {
  struct waiter *next;
  pthread_cond_t woken;
  const struct kfd_event_data *wanted;
  uint32_t count;
  bool lost_event;
  bool arrived[];
};

static struct event events[EVENTS];
static struct waiter *waiters;
static uint64_t *mailboxes;
static uint32_t mailboxes_used;

static struct event *event_with_id(uint32_t id) {
  return id < EVENTS && events[id].exists ? &events[id] : NULL;
}

/* Returns whether any thread was waiting. */
static bool tell_waiters(uint32_t id, bool is_lost) {
  bool any = false;
  for (struct waiter *waiter = waiters; waiter; waiter = waiter->next)
    for (uint32_t i = 0; i < waiter->count; i++)
      if (waiter->wanted[i].event_id == id) {
        any = waiter->arrived[i] = true;
        waiter->lost_event |= is_lost;
        pthread_cond_signal(&waiter->woken);
      }
  return any;
}

static void set(uint32_t id) {
  events[id].age++;
  events[id].is_set = !tell_waiters(id, false) || !events[id].resets_itself;
}

int event_create(struct kfd_ioctl_create_event_args *arguments) {
  if (arguments->event_page_offset) {
    mailboxes = memory_of_handle(arguments->event_page_offset);
    if (!mailboxes)
      return EINVAL;
    memset(mailboxes, 0xFF, SIGNAL_EVENTS * sizeof *mailboxes);
  }
  bool is_signal = arguments->event_type == KFD_IOC_EVENT_SIGNAL ||
                   arguments->event_type == KFD_IOC_EVENT_DEBUG_EVENT;
  uint32_t id = is_signal ? 1 : SIGNAL_EVENTS, end = is_signal ? SIGNAL_EVENTS : EVENTS;
  while (id < end && events[id].exists)
    id++;
  if (id == end)
    return ENOSPC;
  events[id] = (struct event){.exists = true,
                              .resets_itself = arguments->auto_reset,
                              .type = arguments->event_type,
                              .age = 1};
  add_to_counter(KFD_DOUBLE_LIVE_EVENTS, NULL, 1);
  arguments->event_id = arguments->event_trigger_data = arguments->event_slot_index = id;
  arguments->event_page_offset = is_signal ? PAGE : 0;
  if (is_signal && id >= mailboxes_used)
    mailboxes_used = id + 1;
  return 0;
}

int event_destroy(struct kfd_ioctl_destroy_event_args *arguments) {
  struct event *event = event_with_id(arguments->event_id);
  if (!event)
    return EINVAL;
  event->exists = false;
  add_to_counter(KFD_DOUBLE_LIVE_EVENTS, NULL, -1);
  tell_waiters(arguments->event_id, true);
  return 0;
}

int event_set(struct kfd_ioctl_set_event_args *arguments) {
  const struct event *event = event_with_id(arguments->event_id);
  if (!event || event->type != KFD_IOC_EVENT_SIGNAL)
    return EINVAL;
  set(arguments->event_id);
  return 0;
}

int event_reset(struct kfd_ioctl_reset_event_args *arguments) {
  struct event *event = event_with_id(arguments->event_id);
  if (!event || event->type != KFD_IOC_EVENT_SIGNAL)
    return EINVAL;
  event->is_set = false;
  return 0;
}

/* The age that the waiter last saw, or 0. It is first in the union, where older headers lack it. */
static uint64_t age_seen(const struct kfd_event_data *data) {
  uint64_t age;
  memcpy(&age, data, sizeof age);
  return events[data->event_id].type == KFD_IOC_EVENT_SIGNAL ? age : 0;
}

static bool is_satisfied(const struct waiter *waiter, bool wants_all) {
  uint32_t arrived = 0;
  for (uint32_t i = 0; i < waiter->count; i++)
    arrived += waiter->arrived[i];
  return arrived == waiter->count || (arrived && !wants_all);
}

static void sleep_on(struct waiter *waiter, bool wants_all, uint32_t milliseconds) {
  uint64_t deadline =
      milliseconds == UINT32_MAX ? FOREVER : now() + (uint64_t)milliseconds * MILLISECOND;
  pthread_cond_init(&waiter->woken, NULL);
  waiter->next = waiters;
  waiters = waiter;
  while (!is_satisfied(waiter, wants_all) && !waiter->lost_event && now() < deadline)
    wait_until(&waiter->woken, deadline);
  struct waiter **link = &waiters;
  while (*link != waiter)
    link = &(*link)->next;
  *link = waiter->next;
  pthread_cond_destroy(&waiter->woken);
}

int event_wait(struct kfd_ioctl_wait_events_args *arguments) {
  struct kfd_event_data *wanted = (void *)arguments->events_ptr;
  uint32_t count = arguments->num_events;
  arguments->wait_result = KFD_IOC_WAIT_RESULT_FAIL;
  for (uint32_t i = 0; i < count; i++)
    if (!event_with_id(wanted[i].event_id))
      return EINVAL;
  struct waiter *waiter = checked(calloc(1, sizeof *waiter + count));
  waiter->wanted = wanted;
  waiter->count = count;
  for (uint32_t i = 0; i < count; i++) {
    struct event *event = &events[wanted[i].event_id];
    waiter->arrived[i] =
        event->is_set || (age_seen(&wanted[i]) && age_seen(&wanted[i]) != event->age);
    event->is_set &= !event->resets_itself;
  }
  sleep_on(waiter, arguments->wait_for_all, arguments->timeout);

  bool lost = waiter->lost_event, satisfied = is_satisfied(waiter, arguments->wait_for_all);
  for (uint32_t i = 0; i < count && satisfied && !lost; i++) {
    const struct event *event = &events[wanted[i].event_id];
    if (waiter->arrived[i] && event->type == KFD_IOC_EVENT_MEMORY)
      wanted[i].memory_exception_data = event->fault;
    else if (waiter->arrived[i] && age_seen(&wanted[i]))
      memcpy(&wanted[i], &event->age, sizeof event->age);
  }
  free(waiter);
  if (lost)
    return EIO;
  arguments->wait_result = satisfied ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
  return 0;
}

void event_interrupt(void) {
  for (uint32_t id = 0; mailboxes && id < mailboxes_used; id++)
    if (mailboxes[id] != EMPTY_MAILBOX) {
      mailboxes[id] = EMPTY_MAILBOX;
      if (events[id].exists)
        set(id);
    }
}

void event_report_fault(const struct kfd_hsa_memory_exception_data *fault) {
  for (uint32_t id = SIGNAL_EVENTS; id < EVENTS; id++)
    if (events[id].exists && events[id].type == KFD_IOC_EVENT_MEMORY) {
      events[id].fault = *fault;
      set(id);
    }
}

void event_forget(void) {
  waiters = NULL;
  mailboxes = NULL;
  for (uint32_t id = 0; id < EVENTS; id++)
    event_destroy(&(struct kfd_ioctl_destroy_event_args){.event_id = id});
}
