//! What the Python and Node.js packages share.
