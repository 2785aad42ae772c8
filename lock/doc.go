// Package lock is a fair, fenced lock on Redis that renews itself. It is the
// lock that solocron's jobs hold, so a program can also keep a job out.
//
// # Limits
//
//   - No lock can stop code that is paused and then carries on, or that ignores
//     its context. Where a late write would do harm, pass [Lease.Fence] with
//     each read and each write, and have the store refuse a fence lower than one
//     it has seen in either.
//   - If Redis forgets a lock (a failover, an eviction, a restart with no
//     append-only file), another can take it before the holder learns of the
//     loss at its next renewal. [WithWaitReplicas] narrows this for failovers.
//     Fences keep rising all the same.
//   - Redis's clock must not step by more than a tenth of the TTL, nor, when
//     Redis has lost its data, back behind the last grant.
//   - A lock is not reentrant. A holder that waits for its own lock gets
//     [ErrDeadlock] if it passes the lease's context or one derived from it.
//     With any other context it waits like anyone else.
//   - Renewals share the go-redis client's pool. If other commands keep all of
//     its connections, leases are lost.
//
// # Promises
//
// Within those limits a lock has one holder at a time, and each grant carries
// a higher fence than the last. A lease is renewed each third of its TTL until
// it is released. If renewals fail, [Lease.Context] ends a fifth of the TTL
// before Redis can give the lock to another, whatever the client's timeouts.
//
// Under [WithLimit] all this holds for each of a lock's places.
//
// Waiters are served in the order of their arrival. A release hands the lock
// to the first and wakes it by a message; each also asks again every two
// seconds, in case one is lost. A waiter that dies delays the next by three
// seconds at most, and any number that die together by eight.
//
// Calls that a [Client] is given at the same time share a round trip, so a
// program should have one Client and not one for each lock.
package lock
