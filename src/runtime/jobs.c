/* A thread that does jobs in order. */
#include "src/runtime/jobs.h"

#include "src/os/os.h"
#include "src/os/thread.h"

void jobs_init(struct jobs *jobs)
{
    pthread_mutex_init(&jobs->lock, NULL);
    pthread_cond_init(&jobs->changed, NULL);
    jobs->is_running = jobs->is_stopping = false;
    jobs->first = jobs->last = NULL;
    jobs->finished = jobs->submitted;
}

static void *serve(void *data)
{
    struct jobs *jobs = data;
    pthread_mutex_lock(&jobs->lock);
    while (jobs->first || !jobs->is_stopping) {
        struct job *job = jobs->first;
        if (!job) {
            pthread_cond_wait(&jobs->changed, &jobs->lock);
            continue;
        }
        jobs->first = job->next;
        pthread_mutex_unlock(&jobs->lock);
        os_set_float_mode(job->float_mode);
        job->run(job);
        pthread_mutex_lock(&jobs->lock);
        jobs->finished++;
        pthread_cond_broadcast(&jobs->changed);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

void jobs_destroy(struct jobs *jobs)
{
    pthread_mutex_lock(&jobs->lock);
    jobs->is_stopping = true;
    pthread_cond_broadcast(&jobs->changed);
    pthread_mutex_unlock(&jobs->lock);
    if (jobs->is_running)
        pthread_join(jobs->thread, NULL);
    pthread_cond_destroy(&jobs->changed);
    pthread_mutex_destroy(&jobs->lock);
}

uint64_t jobs_submit(struct jobs *jobs, struct job *job)
{
    pthread_mutex_lock(&jobs->lock);
    if (!jobs->is_running)
        jobs->is_running = os_thread_start(&jobs->thread, serve, jobs);
    if (!jobs->is_running) {
        pthread_mutex_unlock(&jobs->lock);
        job->run(job);
        return 0;
    }
    job->next = NULL;
    job->float_mode = os_float_mode();
    *(jobs->first ? &jobs->last->next : &jobs->first) = job;
    jobs->last = job;
    uint64_t ticket = ++jobs->submitted;
    pthread_cond_broadcast(&jobs->changed);
    pthread_mutex_unlock(&jobs->lock);
    return ticket;
}

void jobs_wait(struct jobs *jobs, uint64_t ticket)
{
    if (jobs->finished >= ticket)
        return;
    pthread_mutex_lock(&jobs->lock);
    while (jobs->finished < ticket && !pthread_equal(pthread_self(), jobs->thread))
        pthread_cond_wait(&jobs->changed, &jobs->lock);
    pthread_mutex_unlock(&jobs->lock);
}
