// Package balancer keeps a load balancer's configuration in step with a stream
// of requests, each of which adds or removes a front end or a back end.
//
// A [LoadBalancer] holds the two in a [ChangeableSet] each. It gathers changes
// for a window, matches front ends with back ends, and hands the resulting
// [Table] to a [Provider]. Package provider has those of HAProxy and nginx, and
// package service makes the requests from a running plan.
package balancer
