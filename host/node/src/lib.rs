//! The native part of the Node.js package.
