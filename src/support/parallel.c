#include "support/parallel.h"

#include "support/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

static thread_local unsigned helper_count; /* How many more threads this one may start. */

struct batch {
    void (*task)(void *context, u32 index);
    void *context;
    u32 count;
    unsigned helpers_each; /* Where there are more CPUs than tasks, the tasks share the rest. */
    atomic_uint next;
};

void set_thread_count(unsigned count)
{
    helper_count = count - 1;
}

static struct {
    uintptr_t next, end;
} cold;

/* In steps, since the allocator cannot ask the system for more during one. */
static void *fault_in(void *unused)
{
    while (cold.next < cold.end && madvise((void *)cold.next, HUGE_PAGE, MADV_POPULATE_WRITE) == 0)
        cold.next += HUGE_PAGE;
    return unused;
}

void warm_heap(size_t size)
{
    void *room = helper_count && size > 8 * (size_t)HUGE_PAGE && !cold.end ? malloc(size) : nullptr;
    if (!room)
        return;
    cold.next = align_up((uintptr_t)room, HUGE_PAGE);
    cold.end = (uintptr_t)room + size - HUGE_PAGE;
    madvise((void *)cold.next, cold.end - cold.next, MADV_HUGEPAGE);
    free(room);
    pthread_t thread;
    if (pthread_create(&thread, nullptr, fault_in, nullptr) == 0)
        pthread_detach(thread);
}

static void *take_tasks(void *argument)
{
    struct batch *batch = argument;
    helper_count = batch->helpers_each;
    for (u32 index; (index = batch->next++) < batch->count;)
        batch->task(batch->context, index);
    return nullptr;
}

void parallel_for(u32 count, void (*task)(void *context, u32 index), void *context)
{
    unsigned allowed = helper_count, wanted = MIN(allowed, MAX(count, 1) - 1), started = 0;
    struct batch batch = { task, context, count, (allowed - wanted) / (wanted + 1), 0 };
    pthread_t *helpers = allocate(wanted, sizeof *helpers);

    /* If the system has no thread to spare, those that we have do the work. */
    while (started < wanted && pthread_create(&helpers[started], nullptr, take_tasks, &batch) == 0)
        started++;
    take_tasks(&batch);
    helper_count = allowed;
    while (started)
        pthread_join(helpers[--started], nullptr);
    free(helpers);
}
