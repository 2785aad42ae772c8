// Package alerting delivers alerts and pings.
//
// An alert is written to an outbox in Redis by the same commit as the record
// that it tells of, so no crash can come between the two. Any replica may then
// deliver it. Delivery is at least once, and in order for each job and destination.
//
// The outbox is one set for all destinations, since replicas of the first release
// share it. Each dispatcher sorts a copy of it by destination, so no destination
// waits for another, whatever its backlog.
package alerting
