// The functions of team_callees.c.
#pragma once

#pragma omp begin declare target
void with_tasks(int *counter);
void with_taskloop(int *counter);
void with_false_if(int *counter);
#pragma omp end declare target

void with_deferred_target(int *counter);
void with_async_copy(int *counter);
