// tinyglobby's ES module needs `import.meta.url`, which a CommonJS bundle lacks. Its CommonJS build works everywhere.
module.exports = require('tinyglobby');
