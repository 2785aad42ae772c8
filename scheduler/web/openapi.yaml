openapi: 3.1.0
info:
  title: solocron
  version: "1"
  license: {name: MIT, identifier: MIT}
  description: >-
    Any replica answers for the whole cluster. Times are RFC 3339, and in UTC in answers.
    Later releases may add fields. A body is at most 1 MiB; an unknown field in it is an error.
servers:
  - url: .
security:
  - token: []
  - {}
paths:
  /healthz:
    get:
      operationId: getHealth
      summary: The process is alive, with or without Redis
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
  /readyz:
    get:
      operationId: getReadiness
      summary: This replica is able to take runs
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "503": {$ref: "#/components/responses/Error"}
  /status:
    get:
      operationId: getStatus
      summary: Redis, the replicas and up to 1,000 jobs, those with a held lock first
      responses:
        "200":
          description: The cluster.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        "503":
          description: Redis cannot be reached. The jobs are those that this replica still runs.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This document
      responses:
        "200":
          description: This document.
          content: {application/yaml: {}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs:
    get:
      operationId: listJobs
      summary: Jobs, by name
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - {name: q, in: query, description: Part of the name in any case., schema: {type: string}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/State"}}
      responses:
        "200":
          description: A page of jobs.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next_cursor]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      operationId: getJob
      summary: One job
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}/runs:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      operationId: listRuns
      summary: A job's history, newest first
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - {name: since, in: query, description: Leave out what had ended before., schema: {$ref: "#/components/schemas/Time"}}
        - {name: status, in: query, description: Any status but queued., schema: {$ref: "#/components/schemas/RunStatus"}}
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema:
                type: object
                required: [runs, next_cursor]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}/instances:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      operationId: listInstances
      summary: A job's instances, by key
      parameters:
        - $ref: "#/components/parameters/limit"
        - {name: cursor, in: query, description: The next_cursor or the prev_cursor of another page., schema: {type: string}}
        - {name: prefix, in: query, description: The start of the key in the same case., schema: {type: string}}
      responses:
        "200":
          description: A page of instances.
          content:
            application/json:
              schema:
                type: object
                required: [instances, next_cursor, prev_cursor]
                properties:
                  instances: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
                  prev_cursor: {type: string, description: Empty on the first page.}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/runs:
    get:
      operationId: listAllRuns
      summary: The history of all jobs, newest first
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - {name: since, in: query, description: Leave out what had ended before., schema: {$ref: "#/components/schemas/Time"}}
        - {name: status, in: query, description: Any status but queued., schema: {$ref: "#/components/schemas/RunStatus"}}
      responses:
        "200":
          description: A page of records.
          content:
            application/json:
              schema:
                type: object
                required: [runs, next_cursor]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/runs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getRun
      summary: One run, even one that is still queued
      responses:
        "200":
          description: The run.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/runs/{id}/output:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getOutput
      summary: What a run wrote
      parameters:
        - name: follow
          in: query
          description: Stream until the run ends. If it is cut short, so is the connection.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The output that is kept.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/audit:
    get:
      operationId: listAudit
      summary: Who did what, newest first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: job, in: query, description: "A job with all its instances, or one as job@key.", schema: {type: string}}
        - {name: by, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {$ref: "#/components/schemas/AuditAction"}}
      responses:
        "200":
          description: A page, which can be short without being the last.
          content:
            application/json:
              schema:
                type: object
                required: [entries, next_cursor]
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/outline:
    get:
      operationId: getOutline
      summary: This replica's config with no secret, as solocron diff reads it; 404 from a Go program
      responses:
        "200":
          description: The outline, whose fields are not promised to other clients.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/locks:
    get:
      operationId: listLocks
      summary: Held locks, of jobs and of programs
      responses:
        "200":
          description: The locks.
          content:
            application/json:
              schema:
                type: object
                required: [locks]
                properties:
                  locks: {type: array, items: {$ref: "#/components/schemas/Lock"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/locks/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getLock
      summary: One lock; 404 if it is free
      responses:
        "200":
          description: The lock.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lock"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/locks/{name}/revoke:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: revokeLock
      summary: Tell the holder to stop; the lock frees when it has, or at its TTL
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                fence: {type: integer, format: int64, description: Only the grant with this fence; 409 if it is over.}
      responses: &done
        "200": {$ref: "#/components/responses/OK"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/replicas/{replica}/forget:
    parameters: [{name: replica, in: path, required: true, description: Its name or its id., schema: {type: string}}]
    post:
      operationId: forgetReplica
      summary: Vouch that a silent replica is dead, which ends the wait for it; 409 if it is alive, or several silent ones have the name
      responses: *done
  /api/v1/jobs/{job}/trigger:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      operationId: triggerJob
      summary: Queue a run; 409 if the job is paused, disabled, or running with overlap set to skip
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                at: {$ref: "#/components/schemas/Time", description: The tick that the run is told. Now if left out.}
                not_before: {$ref: "#/components/schemas/Time", description: The run waits in Redis until then.}
                params: {$ref: "#/components/schemas/Params"}
      responses:
        "202":
          description: The run is queued.
          content:
            application/json:
              schema:
                type: object
                required: [run_id]
                properties:
                  run_id: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}/backfill:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      operationId: previewBackfill
      summary: The ticks that a backfill would run
      parameters:
        - {name: from, in: query, required: true, schema: {$ref: "#/components/schemas/TimeOrDate"}}
        - {name: to, in: query, required: true, schema: {$ref: "#/components/schemas/TimeOrDate"}}
      responses:
        "200":
          description: How many there are, with the first and the last.
          content:
            application/json:
              schema:
                type: object
                required: [ticks, first, last]
                properties:
                  ticks: {type: integer}
                  first: {$ref: "#/components/schemas/Time"}
                  last: {$ref: "#/components/schemas/Time"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: backfillJob
      summary: Run up to 1,000 past ticks again, in order
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [from, to]
              properties:
                from: {$ref: "#/components/schemas/TimeOrDate"}
                to: {$ref: "#/components/schemas/TimeOrDate"}
      responses:
        "202":
          description: The ticks are queued.
          content:
            application/json:
              schema:
                type: object
                required: [ticks]
                properties:
                  ticks: {type: integer}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}/pause:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      operationId: pauseJob
      summary: Skip a job's ticks; a run under way goes on
      requestBody: {$ref: "#/components/requestBodies/Pause"}
      responses: *done
  /api/v1/jobs/{job}/resume:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      operationId: resumeJob
      summary: End a job's own pause
      responses: *done
  /api/v1/jobs/{job}/cancel:
    parameters: [{$ref: "#/components/parameters/job"}]
    post:
      operationId: cancelJob
      summary: Stop a job's run and drop what is queued
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                backfill: {type: boolean, description: Only the runs of backfills. 409 if there are none.}
                run_id: {type: string, description: Only this run; 409 if it is over.}
      responses: *done
  /api/v1/jobs/{job}/schedules:
    parameters: [{$ref: "#/components/parameters/job"}]
    get:
      operationId: listSchedules
      summary: A job's stored schedules, by key
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of schedules.
          content:
            application/json:
              schema:
                type: object
                required: [schedules, next_cursor]
                properties:
                  schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
                  next_cursor: {$ref: "#/components/schemas/NextCursor"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: putSchedules
      summary: Put up to 1,000 schedules, in order; those that are wrong are named, and the rest are stored
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [schedules]
              properties:
                schedules: {type: array, minItems: 1, maxItems: 1000, items: {$ref: "#/components/schemas/SchedulePut"}}
      responses:
        "200":
          description: What became of them.
          content:
            application/json:
              schema:
                type: object
                required: [stored, refused]
                properties:
                  stored: {type: integer}
                  refused:
                    type: array
                    items:
                      type: object
                      required: [index, error]
                      properties:
                        index: {type: integer, description: "Its place in the list, from 0."}
                        error: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{job}/schedules/{key}:
    parameters: [{$ref: "#/components/parameters/job"}, {name: key, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getSchedule
      summary: One stored schedule
      responses: &schedule
        "200":
          description: The schedule as it is stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putSchedule
      summary: Create or replace a stored schedule; sent again, it changes nothing
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SchedulePut"}}}
      responses: *schedule
    delete:
      operationId: deleteSchedule
      summary: Delete a stored schedule, with its history, pause and queue; a run under way goes on
      responses: *done
  /api/v1/pause:
    post:
      operationId: pauseAll
      summary: Pause all jobs
      requestBody: {$ref: "#/components/requestBodies/Pause"}
      responses: *done
  /api/v1/resume:
    post:
      operationId: resumeAll
      summary: End the pause of all jobs; each job's own pause stays
      responses: *done
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: http.token, http.read_token, a token under access, or one of the issuer in http.oidc. Needed once any is set.
  parameters:
    job: {name: job, in: path, required: true, description: "A job, or an instance as job@key.", schema: {type: string}}
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, description: "Any text, percent-encoded.", schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cursor: {name: cursor, in: query, description: The next_cursor of the page before., schema: {type: string}}
  requestBodies:
    Pause:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              for: {type: string, description: A duration. Until resumed if left out., examples: [90m, 2d]}
              reason: {type: string, maxLength: 500}
  responses:
    OK:
      description: Done.
      content:
        application/json:
          schema:
            type: object
            required: [ok]
            properties:
              ok: {type: boolean, const: true}
              changed: {type: boolean, description: "From resume and cancel, if it can be told: false if there was nothing to end."}
              paused: {type: boolean, description: "From a job's resume: a wider pause still holds it."}
    Error:
      description: >-
        400 bad input; 401 no token, or a wrong one; 403 not allowed; 404 no such job, instance, run, held lock or route;
        405 wrong method; 409 the job's state forbids it; 413 body too large; 429 too many followers or wrong tokens; 503 no Redis.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string, minLength: 1}
  schemas:
    Time: {type: string, format: date-time}
    TimeOrNull: {type: [string, "null"], format: date-time}
    TimeOrDate: {type: string, description: "A time, or a whole day in the job's zone.", examples: ["2030-01-31", "2030-01-31T02:30:00Z"]}
    NextCursor: {type: string, description: Empty on the last page.}
    State: {type: string, enum: [idle, running, waiting, paused, disabled]}
    RunStatus:
      type: string
      enum: [queued, running, succeeded, failed, timed_out, canceled, interrupted, lost, skipped, missed, unknown]
    Params: {type: object, additionalProperties: {type: string}, description: Text by name. At most 16 KiB in all.}
    SchedulePut:
      type: object
      required: [schedule]
      properties:
        key: {type: string, description: Needed in a list. It has the characters of a job's name.}
        schedule: {oneOf: [{type: string}, {type: array, minItems: 1, maxItems: 32, items: {type: string}}], examples: [0 9 * * *, "@at 2030-01-31 09:00"]}
        timezone: {type: string, description: An IANA name. The job's if left out.}
        params: {$ref: "#/components/schemas/Params"}
        start: {$ref: "#/components/schemas/Time", description: No tick comes before it.}
        end: {$ref: "#/components/schemas/Time", description: No tick comes after it.}
        job: {type: string, description: Must be the path's.}
        next_run: {description: "Ignored, so that an answer can be sent back."}
    Schedule:
      type: object
      required: [key, schedule, timezone, params, next_run]
      properties:
        key: {type: string}
        schedule: {type: array, items: {type: string}}
        timezone: {type: string}
        params: {$ref: "#/components/schemas/Params"}
        start: {$ref: "#/components/schemas/Time"}
        end: {$ref: "#/components/schemas/Time"}
        next_run: {$ref: "#/components/schemas/TimeOrNull"}
    Status:
      type: object
      required: [replica, namespace, now, redis, drift, pause, blockers, replicas, pools, jobs, jobs_total]
      properties:
        error: {type: string, description: Only with a 503.}
        replica: {type: string, description: The one that answered.}
        namespace: {type: string}
        now: {$ref: "#/components/schemas/Time", description: By Redis's clock.}
        redis:
          type: object
          required: [ok, mode, warnings]
          properties:
            ok: {type: boolean}
            mode: {type: string, enum: [standalone, sentinel, cluster, embedded]}
            warnings: {type: array, items: {type: string}}
            error: {type: string}
            read_only: {type: boolean, description: "It answers, but is a Redis replica."}
        drift: {type: boolean, description: Live replicas have different jobs.}
        pause: {oneOf: [{$ref: "#/components/schemas/Pause"}, {type: "null"}], description: Of all jobs.}
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}, description: "What holds work up, the oldest first."}
        replicas: {type: array, items: {$ref: "#/components/schemas/Replica"}}
        jobs: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Job"}}
        jobs_total: {type: integer}
        pools: {type: array, items: {$ref: "#/components/schemas/Pool"}}
    Pool:
      type: object
      required: [name, limit, running, holders, waiting, queue]
      properties:
        name: {type: string}
        limit: {type: integer, description: The lowest that any replica has.}
        running: {type: integer}
        holders: {type: array, items: {type: string}, description: The ids of those runs.}
        waiting: {type: integer, maximum: 1000, description: How many jobs wait for a place.}
        queue:
          type: array
          maxItems: 20
          description: The first of those, in order.
          items:
            type: object
            required: [job, since]
            properties:
              job: {type: string}
              since: {$ref: "#/components/schemas/Time"}
    Pause:
      type: object
      required: [since, until, reason, scope]
      properties:
        scope: {type: string, description: "The job or the instance that was paused, or * for all jobs."}
        since: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/TimeOrNull"}
        reason: {type: string}
        by: {type: string, description: The token or the person that asked for it.}
    AuditAction:
      type: string
      description: A later release may add to these.
      examples: [trigger, backfill, pause, resume, cancel, revoke, forget, restore, put_schedule, delete_schedule, config]
    AuditEntry:
      type: object
      required: [time, by, action, job, replica, detail]
      properties:
        time: {$ref: "#/components/schemas/Time", description: By Redis's clock.}
        by: {type: string, description: The name of a token or a person. Empty if that is not known.}
        action: {$ref: "#/components/schemas/AuditAction"}
        job: {type: string, description: Empty for what is not one job's.}
        key: {type: string, description: That of an instance. job is then the bare name.}
        run_id: {type: string}
        lock: {type: string}
        replica: {type: string, description: "The one that took the request, or has the config."}
        detail: {type: string, description: For people. Its words may change.}
    Blocker:
      type: object
      required: [kind, since, until, cause, all_jobs, jobs, jobs_total, replicas, remedy]
      properties:
        kind:
          type: string
          description: A later release may add to these.
          examples: [roll_call, silent_replica, clock, labels, full_replicas, notifier, full_redis, redis, rollout, stuck_run, cleanup, host, backlog, missing_job]
        since: {$ref: "#/components/schemas/Time"}
        until: {$ref: "#/components/schemas/TimeOrNull", description: "When it ends by itself, if it does."}
        cause: {type: string}
        all_jobs: {type: boolean, description: It holds up every job.}
        jobs: {type: array, maxItems: 20, items: {type: string}, description: Some of the jobs that it holds up. Empty with all_jobs.}
        jobs_total: {type: integer, description: How many jobs it holds up.}
        replicas: {type: array, items: {type: string}, description: The names of those that it concerns.}
        remedy: {type: string, description: The way out.}
    Replica:
      type: object
      required: [name, id, version, labels, started_at, seen_at, silent, running, draining, clock_offset_ms, config_hash, config_error]
      properties:
        name: {type: string, description: Need not be unique.}
        id: {type: string}
        version: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        started_at: {$ref: "#/components/schemas/Time"}
        seen_at: {$ref: "#/components/schemas/Time"}
        silent: {type: boolean, description: Its heartbeats have stopped.}
        running: {type: integer}
        draining: {type: boolean}
        clock_offset_ms: {type: integer, format: int64, description: Its clock less Redis's.}
        config_hash: {type: string}
        config_error: {type: string, description: Why its last reload failed.}
        restarted: {type: boolean, description: "It is silent, and another of its name has started since."}
    Job:
      type: object
      required: [name, description, schedule, timezone, state, reason, next_run, last_success_at, last_run, lock, pause, failing, failure, overlap, keeps_output, queued]
      properties:
        name: {type: string}
        description: {type: string}
        schedule: {type: array, items: {type: string}}
        timezone: {type: string}
        except: {type: array, items: {type: string}, description: The names of the calendars in which it has no ticks.}
        shift: {type: string, enum: [earlier, later], description: Where the ticks go that its calendars exclude. Without it they are dropped.}
        needs: {type: array, items: {type: string}, description: The jobs that must succeed first.}
        pool: {type: string}
        failing: {type: boolean, description: "Its last run failed with no retry to follow, or it is a service that has not recovered."}
        failure: {oneOf: [{$ref: "#/components/schemas/Run"}, {type: "null"}], description: "Its newest record that went wrong, until a run succeeds."}
        overlap: {type: string, examples: [skip, queue, replace]}
        keeps_output: {type: boolean}
        stored: {type: boolean, description: "It is a stored instance, or a job with such."}
        queued: {type: integer, description: How many entries wait to start.}
        queue: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Run"}, description: "The first of those, when one job is asked for."}
        backfill:
          type: object
          description: The ticks of its backfills that are under way or queued.
          required: [done, total]
          properties:
            done: {type: integer}
            total: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string, description: Why it waits or is paused.}
        next_run: {$ref: "#/components/schemas/TimeOrNull"}
        last_success_at: {$ref: "#/components/schemas/TimeOrNull"}
        success_due: {type: string, format: date-time, description: "When its expect_success_every runs out, if it has one."}
        last_run: {oneOf: [{$ref: "#/components/schemas/Run"}, {type: "null"}], description: The newest that started and ended.}
        lock: {oneOf: [{$ref: "#/components/schemas/Lock"}, {type: "null"}]}
        pause: {oneOf: [{$ref: "#/components/schemas/Pause"}, {type: "null"}], description: "Its own, or else that of its job, or of all jobs."}
        key: {type: string, description: "That of an instance, whose name is job@key."}
        instances: {type: integer, description: "How many a job has, if this sums them up."}
        params:
          type: object
          description: Those that the job declares, by name.
          additionalProperties:
            type: object
            properties:
              description: {type: string}
              required: {type: boolean}
              default: {type: string}
              pattern: {type: string}
              choices: {type: array, items: {type: string}}
    Lock:
      type: object
      required: [name, holder, run_id, fence, acquired_at, expires_at, renewals]
      properties:
        name: {type: string}
        holder: {type: string}
        run_id: {type: string, description: Empty if a program holds it.}
        fence: {type: integer, format: int64}
        acquired_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        renewals: {type: integer}
        revoked: {type: boolean}
    Run:
      type: object
      description: An attempt at a tick, or consecutive ticks that did not run for one reason.
      required: [id, job, scheduled, attempt, cause, status, replica, fence, started_at, finished_at, exit_code, error, ticks]
      properties:
        id: {type: string}
        job: {type: string}
        scheduled: {$ref: "#/components/schemas/Time"}
        through: {$ref: "#/components/schemas/Time", description: The last of the ticks that did not run.}
        attempt: {type: integer}
        cause: {type: string, enum: [schedule, catch_up, manual, backfill, chain, cleanup, service]}
        status: {$ref: "#/components/schemas/RunStatus"}
        replica: {type: string}
        fence: {type: integer, format: int64}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull"}
        exit_code: {type: [integer, "null"]}
        error: {type: string, description: "Why it failed, or did not run."}
        ticks: {type: integer, format: int64}
        retry_id: {type: string, description: The attempt queued after this one.}
        retry_of: {type: string, description: "The attempt before this one, when the run is asked for by its id."}
        not_before: {$ref: "#/components/schemas/Time", description: "When it may start, in a job's queue."}
        by: {type: string, description: The token or the person that asked for a trigger or a backfill.}
        parent: {type: array, items: {type: string}, description: The ids of the runs that it follows.}
        children: {type: array, items: {type: string}, description: "The ids of up to 100 runs that follow it. Those of jobs that need it are listed only when the run is asked for by its id."}
        waited_seconds: {type: number, description: How long it waited for a place in its pool.}
        key: {type: string, description: That of an instance. job is then the bare name.}
        params: {$ref: "#/components/schemas/Params"}
        cpu_seconds: {type: number, description: The user and system time of all the processes of a command.}
        max_rss_bytes: {type: integer, format: int64, description: The most that one of them had resident.}
