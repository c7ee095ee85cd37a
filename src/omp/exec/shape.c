/* The rules for a GPU kernel's launch shape. A clause comes first, then a setting, and otherwise
 * the shape follows from the loop's trip count and the size of the device. */
#include "omp/exec/shape.h"

enum { MOST_TEAMS_PER_UNIT = 32, WAVES_FOR_BALANCE = 16 };

static uint64_t at_most(uint64_t value, int64_t limit) {
  return limit > 0 && (uint64_t)limit < value ? (uint64_t)limit : value;
}

static uint64_t usual_teams(const struct lt_launch_traits *vendor,
                            const struct lt_device_info *device) {
  return vendor->usual_teams + (uint64_t)vendor->usual_teams_per_unit * device->compute_units;
}

static uint64_t choose_threads(const struct lt_launch_traits *vendor,
                               const struct lt_device_info *device,
                               const struct lt_settings *settings,
                               const struct tgt_kernel_environment *kernel, int32_t asked) {
  uint64_t limit = asked > 0 ? (uint64_t)asked : settings->omp_teams_thread_limit;
  if (limit != LT_UNSET) /* a generic kernel's main thread has a warp to itself */
    return kernel->mode == TGT_MODE_GENERIC ? limit + device->warp_size : limit;
  uint64_t usual = vendor->usual_threads;
  return kernel->min_threads > 0 ? lt_max(usual, (size_t)kernel->min_threads) : usual;
}

/* A short loop runs on more compute units if its teams are smaller. */
static uint64_t spread_threads(const struct lt_device_info *device,
                               const struct lt_settings *settings, uint64_t threads,
                               uint64_t trips) {
  uint64_t fewest = lt_setting_or(settings->omp_fewest_threads, device->warp_size);
  while (threads % 2 == 0 && threads / 2 >= fewest && trips / threads < device->compute_units)
    threads /= 2;
  return threads;
}

static uint64_t choose_teams(const struct lt_launch_traits *vendor,
                             const struct lt_device_info *device,
                             const struct tgt_kernel_environment *kernel, uint64_t threads,
                             uint64_t trips) {
  if (!trips)
    return usual_teams(vendor, device);
  if (kernel->mode != TGT_MODE_SPMD) /* a team runs one iteration at a time */
    return lt_min(trips, usual_teams(vendor, device));
  /* One iteration for each thread can be faster, but is not safe: LLVM's device runtime multiplies
   * the teams by a dist_schedule chunk, which the host is not told, in the same 32 bits. */
  return lt_min(lt_divide_up(trips, threads), usual_teams(vendor, device));
}

/* For Lighter's device runtime, whose loop counters cannot overflow and whose reductions have a
 * record for each team. So any number of teams is safe. */
static uint64_t choose_our_teams(const struct lt_device_info *device,
                                 const struct tgt_kernel_environment *kernel,
                                 const struct lt_kernel_info *code, uint64_t threads,
                                 uint64_t trips) {
  uint64_t warps = lt_divide_up(threads, device->warp_size);
  uint64_t room = at_most(device->threads_per_unit, code->resident_items / device->compute_units);
  uint64_t per_unit = room / (warps * device->warp_size);
  uint64_t resident = device->compute_units * lt_min(lt_max(per_unit, 1), MOST_TEAMS_PER_UNIT);
  if (!trips)
    return resident;
  bool reduces = kernel->record_size > 0;
  if (kernel->mode != TGT_MODE_SPMD) /* a team runs one iteration at a time */
    return lt_min(trips, reduces ? resident : WAVES_FOR_BALANCE * resident);
  /* Each team pays for a reduction once, and a last wave that is part empty wastes bandwidth. */
  return at_most(lt_divide_up(trips, threads), reduces ? (int64_t)resident : 0);
}

void lt_omp_choose_shape(const struct lt_launch_traits *vendor, const struct lt_device_info *device,
                         const struct lt_settings *settings,
                         const struct tgt_kernel_environment *kernel, bool has_our_runtime,
                         const struct lt_kernel_info *code, const struct tgt_kernel_args *args,
                         struct lt_launch *launch) {
  bool is_exact = kernel->mode == TGT_MODE_BARE || args->flags & TGT_LAUNCH_EXACT_GRID;
  for (int axis = 0; axis < 3; axis++) {
    launch->groups[axis] = is_exact && (int32_t)args->teams[axis] > 0 ? args->teams[axis] : 1;
    launch->items[axis] = is_exact && (int32_t)args->threads[axis] > 0 ? args->threads[axis] : 1;
  }
  if (is_exact)
    return;

  int32_t asked_teams = (int32_t)args->teams[0], asked_threads = (int32_t)args->threads[0];
  uint64_t trips = args->trip_count, teams;
  uint64_t threads = choose_threads(vendor, device, settings, kernel, asked_threads);
  threads = at_most(at_most(threads, kernel->max_threads), code->max_group_size);
  if (kernel->mode == TGT_MODE_SPMD_WITHOUT_LOOP) {
    teams = lt_max(lt_divide_up(trips, threads), 1);
  } else {
    if (asked_teams)
      teams = asked_teams > 0 ? (uint64_t)asked_teams : 1;
    else if (settings->omp_num_teams != LT_UNSET)
      teams = settings->omp_num_teams;
    else if (has_our_runtime)
      teams = choose_our_teams(device, kernel, code, threads, trips);
    else {
      if (kernel->mode == TGT_MODE_SPMD && trips && asked_threads <= 0 && kernel->min_threads <= 1)
        threads = spread_threads(device, settings, threads, trips);
      teams = choose_teams(vendor, device, kernel, threads, trips);
    }
    teams = at_most(at_most(teams, kernel->max_teams),
                    (int64_t)lt_setting_or(settings->omp_team_limit, 0));
    teams = lt_min(teams, device->max_groups[0]);
    if (vendor->max_grid_threads)
      teams = lt_min(teams, vendor->max_grid_threads / threads);
  }
  launch->groups[0] = (uint32_t)lt_min(teams, UINT32_MAX);
  launch->items[0] = (uint32_t)threads;
}
