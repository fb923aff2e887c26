/* Keeps jobs in order, and runs the thread for those that need one. */
#include "src/runtime/jobs.h"

#include "src/os/os.h"
#include "src/os/thread.h"

void jobs_init(struct jobs *jobs)
{
    uint64_t added = jobs->added;
    *jobs = (struct jobs){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .has_work = PTHREAD_COND_INITIALIZER,
                          .added = added,
                          .finished = added};
}

static bool is_self(pthread_t thread)
{
    return pthread_equal(thread, pthread_self());
}

static void skip_launched(struct jobs *jobs)
{
    while (jobs->first_unlaunched && jobs->first_unlaunched->state == JOB_LAUNCHED)
        jobs->first_unlaunched = jobs->first_unlaunched->next;
}

/* Called with the lock, which it gives up meanwhile. */
static void finish_first(struct jobs *jobs)
{
    struct job *job = jobs->first;
    jobs->first = job->next;
    jobs->is_finishing = true;
    jobs->is_finishing_on_host = job->state == JOB_DEFERRED;
    jobs->finisher = pthread_self();
    if (jobs->first_unlaunched == job) {
        jobs->first_unlaunched = job->next;
        skip_launched(jobs);
    }
    pthread_mutex_unlock(&jobs->lock);
    uint32_t own_mode = os_float_mode(), mode = job->float_mode;
    if (mode != own_mode)
        os_set_float_mode(mode);
    job->finish(job);
    if (mode != own_mode)
        os_set_float_mode(own_mode);
    pthread_mutex_lock(&jobs->lock);
    jobs->is_finishing = jobs->is_finishing_on_host = false;
    jobs->finished++;
    pthread_cond_broadcast(&jobs->changed);
}

static bool finish_through(struct jobs *jobs, uint64_t ticket, bool may_wait, bool takes_deferred)
{
    while (jobs->finished < ticket) {
        struct job *job = jobs->is_finishing ? NULL : jobs->first;
        if (job && (job->state == JOB_LAUNCHED ? may_wait || job->is_over(job)
                                               : job->state == JOB_DEFERRED && takes_deferred))
            finish_first(jobs);
        else if (may_wait &&
                 !(job ? job->state == JOB_ADDED && is_self(job->caller) : is_self(jobs->finisher)))
            pthread_cond_wait(&jobs->changed, &jobs->lock);
        else
            return false;
    }
    return true;
}

static void *serve(void *data)
{
    struct jobs *jobs = data;
    pthread_mutex_lock(&jobs->lock);
    while (jobs->finished < jobs->wanted || !jobs->is_stopping) {
        if (jobs->finished < jobs->wanted)
            finish_through(jobs, jobs->wanted, true, true);
        else
            pthread_cond_wait(&jobs->has_work, &jobs->lock);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

void jobs_destroy(struct jobs *jobs)
{
    jobs_drain(jobs);
    pthread_mutex_lock(&jobs->lock);
    jobs->is_stopping = true;
    pthread_cond_signal(&jobs->has_work);
    pthread_mutex_unlock(&jobs->lock);
    if (jobs->has_thread)
        pthread_join(jobs->thread, NULL);
}

bool jobs_add(struct jobs *jobs, struct job *job)
{
    job->next = NULL;
    job->state = JOB_ADDED;
    job->caller = pthread_self();
    job->float_mode = os_float_mode();
    pthread_mutex_lock(&jobs->lock);
    job->ticket = ++jobs->added;
    *(jobs->first ? &jobs->last->next : &jobs->first) = job;
    jobs->last = job;
    if (!jobs->first_unlaunched)
        jobs->first_unlaunched = job;
    bool is_its_turn = jobs->first_unlaunched == job && !jobs->is_finishing_on_host;
    pthread_mutex_unlock(&jobs->lock);
    return is_its_turn;
}

/* A job that is added from inside an earlier one goes ahead. */
void jobs_await_turn(struct jobs *jobs, const struct job *job)
{
    pthread_mutex_lock(&jobs->lock);
    while (jobs->is_finishing_on_host
               ? !is_self(jobs->finisher)
               : jobs->first_unlaunched->state != JOB_ADDED ||
                     !pthread_equal(jobs->first_unlaunched->caller, job->caller))
        pthread_cond_wait(&jobs->changed, &jobs->lock);
    pthread_mutex_unlock(&jobs->lock);
}

static void hand_over(struct jobs *jobs, struct job *job, enum job_state state, bool needs_thread)
{
    pthread_mutex_lock(&jobs->lock);
    job->state = state;
    skip_launched(jobs);
    pthread_cond_broadcast(&jobs->changed);
    if (needs_thread) {
        jobs->wanted = job->ticket > jobs->wanted ? job->ticket : jobs->wanted;
        jobs->has_thread = jobs->has_thread || os_thread_start(&jobs->thread, serve, jobs);
        pthread_cond_signal(&jobs->has_work);
    }
    if (!jobs->has_thread)
        finish_through(jobs, jobs->wanted, true, true);
    pthread_mutex_unlock(&jobs->lock);
}

void jobs_defer(struct jobs *jobs, struct job *job)
{
    hand_over(jobs, job, JOB_DEFERRED, true);
}

void jobs_launch(struct jobs *jobs, struct job *job, bool is_watched)
{
    hand_over(jobs, job, JOB_LAUNCHED, is_watched);
}

bool jobs_hold_back(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    bool is_last = jobs->is_finishing_on_host = !jobs->first;
    pthread_mutex_unlock(&jobs->lock);
    return is_last;
}

static bool wait_or_poll(struct jobs *jobs, uint64_t ticket, bool may_wait)
{
    if (jobs->finished >= ticket)
        return true;
    pthread_mutex_lock(&jobs->lock);
    bool is_finished = finish_through(jobs, ticket, may_wait, false);
    pthread_mutex_unlock(&jobs->lock);
    return is_finished;
}

bool jobs_wait(struct jobs *jobs, uint64_t ticket)
{
    return wait_or_poll(jobs, ticket, true);
}

bool jobs_poll(struct jobs *jobs, uint64_t ticket)
{
    return wait_or_poll(jobs, ticket, false);
}
