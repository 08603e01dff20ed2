#include "support/parallel.h"

#include "support/diag.h"
#include "support/vec.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_THREADS = 256 };

struct batch {
    void (*task)(void *context, u32 index);
    void *context;
    u32 count, begun, ended;
    struct batch *older; /* In the list of those that have tasks to give. */
    char *refusal;
    u32 refused;
};

static struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    struct batch *newest;
    unsigned allowed, started, numbered;
    unsigned busy;       /* Threads that are not waiting in this file. */
    unsigned pausing;    /* Those that wait to run alone. */
    unsigned unfinished; /* Batches. */
    vec(void *) retired;
} pool = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .allowed = 1, .started = 1, .busy = 1 };

static thread_local unsigned own_number;

void set_thread_count(unsigned count)
{
    pool = (struct pool){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .allowed = MIN(count, MOST_THREADS),
                          .started = 1, .busy = 1 };
}

unsigned thread_count()
{
    return pool.allowed;
}

unsigned this_thread()
{
    return own_number;
}

/* The new thread takes no signal, so the main one can hold them off while it replaces a file. */
static bool start_thread(void *(*work)(void *unused))
{
    enum { STACK_SIZE = 2 << 20 }; /* It holds the thread-local caches too, which a low `ulimit -s` might not. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all, old;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    bool has_started = pthread_create(&thread, &attributes, work, nullptr) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
    pthread_attr_destroy(&attributes);
    return has_started;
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
    void *room = pool.allowed > 1 && size > 8 * (size_t)HUGE_PAGE && !cold.end ? malloc(size) : nullptr;
    if (!room)
        return;
    cold.next = align_up((uintptr_t)room, HUGE_PAGE);
    cold.end = (uintptr_t)room + size - HUGE_PAGE;
    madvise((void *)cold.next, cold.end - cold.next, MADV_HUGEPAGE);
    free(room);
    start_thread(fault_in);
}

/* The functions from here to parallel_for() are called with the lock held. */
static void await_change()
{
    if (!--pool.busy && pool.pausing)
        pthread_cond_broadcast(&pool.has_changed);
    pthread_cond_wait(&pool.has_changed, &pool.lock);
    pool.busy++;
}

static void close_batch(const struct batch *batch)
{
    struct batch **link = &pool.newest;
    while (*link != batch)
        link = &(*link)->older;
    *link = batch->older;
}

static void run_task(struct batch *batch)
{
    u32 index = batch->begun++;
    if (batch->begun == batch->count)
        close_batch(batch);
    pthread_mutex_unlock(&pool.lock);
    char *refusal = refusal_from(batch->task, batch->context, index);
    pthread_mutex_lock(&pool.lock);
    if (refusal && (!batch->refusal || index < batch->refused)) {
        free(batch->refusal);
        batch->refusal = refusal;
        batch->refused = index;
    } else {
        free(refusal);
    }
    if (++batch->ended == batch->count)
        pthread_cond_broadcast(&pool.has_changed);
}

/* Older batches have the longer tasks, which should start first. */
static struct batch *oldest_batch()
{
    struct batch *batch = pool.newest;
    while (batch && batch->older)
        batch = batch->older;
    return batch;
}

[[noreturn]] static void *help(void *)
{
    pthread_mutex_lock(&pool.lock);
    own_number = ++pool.numbered;
    for (pool.busy++;;)
        if (pool.newest && !pool.pausing)
            run_task(oldest_batch());
        else
            await_change();
}

/* If the system has no thread to spare, those that we have do the work. */
static void open_batch(struct batch *batch)
{
    while (pool.started < MIN(pool.allowed, batch->count) && start_thread(help))
        pool.started++;
    batch->older = pool.newest;
    pool.newest = batch;
    if (batch->count > 1)
        pthread_cond_broadcast(&pool.has_changed);
}

void parallel_for(u32 count, void (*task)(void *context, u32 index), void *context)
{
    struct batch batch = { task, context, .count = count };
    if (!count)
        return;
    pthread_mutex_lock(&pool.lock);
    open_batch(&batch);
    pool.unfinished++;
    while (batch.ended < count)
        if (pool.newest && !pool.pausing)
            run_task(batch.begun < count ? &batch : pool.newest);
        else
            await_change();
    for (pool.unfinished--; !pool.unfinished && pool.retired.count;)
        free(pop(&pool.retired));
    pthread_mutex_unlock(&pool.lock);
    if (batch.refusal)
        refuse("%s", batch.refusal);
}

void run_alone(void (*work)(void *context), void *context)
{
    pthread_mutex_lock(&pool.lock);
    for (pool.pausing++; pool.busy > 1;)
        await_change();
    work(context);
    pool.pausing--;
    pthread_cond_broadcast(&pool.has_changed);
    pthread_mutex_unlock(&pool.lock);
}

void retire(void *memory)
{
    if (pool.unfinished)
        push(&pool.retired, memory);
    else
        free(memory);
}
